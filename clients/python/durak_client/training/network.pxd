from durak_client.training cimport layers
