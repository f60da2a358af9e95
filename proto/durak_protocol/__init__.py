"""The gRPC protocols of Durak Arena: the `.proto` files and their generated stubs."""
