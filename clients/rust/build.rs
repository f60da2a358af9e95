//! Generates the gRPC stubs, without protoc.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto/referee.proto");
    tonic_prost_build::configure()
        .build_server(false)
        .compile_fds(protox::compile(["referee.proto"], ["proto"])?)?;
    Ok(())
}
