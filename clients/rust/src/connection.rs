//! Hands turns to the bot's function, and its moves to the referee.

use std::cell::Cell;
use std::error::Error;
use std::time::{Duration, Instant};
use std::{env, mem, process, thread};

use prost::Message;
use tokio::runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Endpoint;

use crate::panics;
use crate::pb::answer::Choice;
use crate::pb::referee_service_client::RefereeServiceClient;
use crate::pb::{Answer, Batch, GameOver, Hello, PlayRequest, Reply, Turn};
use crate::pb::{play_request, play_response};

const RULES: &str = "podkidnoy";
const TABLES: u32 = 1024;
/// The clock gains time only when answers arrive, so a slow batch is answered in parts.
const REPLY_EVERY: Duration = Duration::from_millis(20);
const STACK_BYTES: usize = 16 << 20;
const MOST_NOTE_BYTES: usize = 200;

thread_local! {
    static NOTED: Cell<String> = const { Cell::new(String::new()) };
}

type Choose = fn(&Turn) -> usize;
type OnGameOver = fn(&GameOver);

/// Attaches a text to the move that `choose` returns, to be shown beside it in a replay.
#[allow(dead_code)]
pub fn note(text: impl AsRef<str>) {
    NOTED.set(panics::cut(text.as_ref(), MOST_NOTE_BYTES));
}

/// Plays until the match is over, with one call of `choose` for each turn.
pub fn run(choose: Choose, on_game_over: OnGameOver) -> Result<(), Box<dyn Error>> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let (target, seat_token) = variable("DURAK_REFEREE")
        .zip(variable("DURAK_SEAT_TOKEN"))
        .ok_or("DURAK_REFEREE and DURAK_SEAT_TOKEN must be set. Try: durak match . greedy")?;
    let address = if target.starts_with("unix:") {
        target
    } else {
        format!("http://{target}")
    };

    let (requests, outgoing) = unbounded_channel();
    requests.send(PlayRequest {
        payload: Some(play_request::Payload::Hello(Hello {
            seat_token,
            revision: 1,
            tables: TABLES,
        })),
    })?;

    // The bot has a thread of its own, so that replies leave while it thinks.
    panics::install_hook();
    let (batches, waiting) = unbounded_channel();
    let bot = thread::Builder::new()
        .name("bot".into())
        .stack_size(STACK_BYTES)
        .spawn(move || think(choose, on_game_over, waiting, requests))?;

    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let channel = Endpoint::from_shared(address)?.connect().await?;
        let mut client = RefereeServiceClient::new(channel);
        let outgoing = UnboundedReceiverStream::new(outgoing);
        let mut responses = client.play(outgoing).await?.into_inner();
        while let Some(response) = responses.message().await? {
            match response.payload {
                Some(play_response::Payload::Welcome(welcome)) if welcome.rules != RULES => {
                    return Err(format!(
                        "The referee plays by the rules {:?}, and this bot knows only {RULES:?}. \
                         Use a referee that plays those, or start from a newer kit with: durak new",
                        welcome.rules
                    )
                    .into());
                }
                Some(play_response::Payload::Batch(batch)) => batches.send(batch)?,
                _ => {}
            }
        }
        drop(batches);
        bot.join().map_err(|_| "the bot's thread panicked".into())
    })
}

fn think(
    choose: Choose,
    on_game_over: OnGameOver,
    mut batches: UnboundedReceiver<Batch>,
    requests: UnboundedSender<PlayRequest>,
) {
    let mut turn = Turn::default();
    while let Some(Batch { turns, games_over }) = batches.blocking_recv() {
        for over in &games_over {
            let _ = panics::catch(|| on_game_over(over)); // A panic is only printed.
        }
        let mut answers = Vec::with_capacity(turns.len());
        let mut due = Instant::now() + REPLY_EVERY;
        for (done, bytes) in (1..).zip(&turns) {
            turn.clear(); // Its lists keep their memory.
            if let Err(error) = turn.merge(&bytes[..]) {
                eprintln!("The referee sent a malformed turn: {error}");
                process::exit(1);
            }
            answers.push(answer(choose, &turn));
            if done == turns.len() || Instant::now() >= due {
                let answers = mem::take(&mut answers);
                let payload = Some(play_request::Payload::Reply(Reply { answers }));
                if requests.send(PlayRequest { payload }).is_err() {
                    break;
                }
                due = Instant::now() + REPLY_EVERY;
            }
        }
    }
}

fn answer(choose: Choose, turn: &Turn) -> Answer {
    let index = panics::catch(|| {
        let (index, count) = (choose(turn), turn.legal_moves.len());
        assert!(index < count, "chose index {index} of {count} legal moves");
        index as u32
    });
    Answer {
        turn_id: turn.id,
        choice: Some(index.map_or_else(Choice::Resign, Choice::MoveIndex)),
        note: NOTED.take(),
    }
}
