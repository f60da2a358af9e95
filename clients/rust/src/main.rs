mod bot;
mod connection;
mod panics;

#[allow(clippy::all)]
mod pb {
    tonic::include_proto!("durak_protocol.v1");
}

use std::process::ExitCode;

pub use connection::note;

fn main() -> ExitCode {
    let Err(error) = connection::run(bot::choose, bot::on_game_over) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    if let Some(cause) = std::iter::successors(error.source(), |cause| cause.source()).last() {
        eprintln!("Caused by: {cause}");
    }
    ExitCode::FAILURE
}
