//! Turns a panic into the reason for a resignation.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::panic::{self, UnwindSafe};

const MOST_REASON_BYTES: usize = 1900;

thread_local! {
    static REPORT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Makes every panic print its trace, and keep it for `catch`.
pub fn install_hook() {
    panic::set_hook(Box::new(|info| {
        let trace = Backtrace::force_capture().to_string();
        // The frames up to this one belong to the panic's own handling.
        let frames: Vec<_> = trace
            .split_once("rust_begin_unwind")
            .map_or(trace.as_str(), |(_, rest)| rest)
            .lines()
            .skip_while(|line| line.is_empty() || line.trim_start().starts_with("at "))
            .collect();
        let report = format!("{info}\n{}", frames.join("\n"));
        eprintln!("{report}");
        REPORT.set(Some(report));
    }));
}

/// Returns the result of `work`, or the start of its panic's message and trace.
pub fn catch<T>(work: impl FnOnce() -> T + UnwindSafe) -> Result<T, String> {
    panic::catch_unwind(work).map_err(|_| {
        let report = REPORT
            .take()
            .unwrap_or_else(|| "panicked in another thread: see stderr".into());
        cut(&report, MOST_REASON_BYTES)
    })
}

/// Returns the start of a text, cut between two characters.
pub fn cut(text: &str, most_bytes: usize) -> String {
    text.char_indices()
        .take_while(|(start, letter)| start + letter.len_utf8() <= most_bytes)
        .map(|(_, letter)| letter)
        .collect()
}
