//! Generates the gRPC stubs, without protoc.

use protox::prost_reflect::prost_types::field_descriptor_proto::Type;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto/referee.proto");
    let mut protocol = protox::compile(["referee.proto"], ["proto"])?;

    // On the wire, a message is the same as its bytes. So a batch's turns can stay encoded, for
    // the bot's thread to decode one by one into the same memory.
    let turns = (protocol.file[0].message_type.iter_mut())
        .filter(|message| message.name() == "Batch")
        .flat_map(|batch| &mut batch.field)
        .find(|field| field.name() == "turns")
        .ok_or("referee.proto lacks Batch.turns")?;
    turns.set_type(Type::Bytes);
    turns.type_name = None;

    tonic_prost_build::configure()
        .build_server(false)
        .bytes("Batch.turns")
        .compile_fds(protocol)?;
    Ok(())
}
