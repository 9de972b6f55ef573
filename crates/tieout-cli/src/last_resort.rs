//! Makes the ends that Rust cannot catch orderly: an allocation that fails, or a stack that overflows.
//!
//! Either aborts the process, and a library can be led to either by a corrupt file.

#![allow(unsafe_code)]

use tieout_core::data::InHand;
use tieout_core::unfinished;

pub(crate) fn install() {
    // SAFETY: both calls only set how a signal is handled.
    unsafe {
        libc::signal(libc::SIGABRT, on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t);
        // A write past `ulimit -f` then fails, as on a full disk.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// It takes no lock that the aborting thread could hold, and allocates nothing for its message.
extern "C" fn on_abort(_: libc::c_int) {
    let input = InHand::get();
    say(b"error: tieout had to stop, most likely for lack of memory\n");
    if input.name().is_empty() {
        say(b"  help: give it more memory, or lower --memory-limit or --threads\n");
    } else {
        say(b"  in: ");
        say(input.name());
        say(b"\n  help: the data may be corrupt; otherwise give tieout more memory, or lower --memory-limit\n");
    }
    unfinished::remove_all();
    // SAFETY: it may be called from a signal handler.
    unsafe { libc::_exit(crate::exit::COULD_NOT_RUN.into()) }
}

fn say(text: &[u8]) {
    // SAFETY: the pointer and the length are those of one slice.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}
