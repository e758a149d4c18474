//! Runs the program so that whoever started us cannot tell the difference: it inherits our signal handling,
//! gets each signal that is sent to us, and its end becomes ours.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd, siginfo};
use nix::sys::{prctl, resource};
use nix::unistd::{getpid, getsid};

use crate::sigpipe;

/// Job control reaches the whole process group, and must stop us too.
const JOB_CONTROL: [Signal; 4] = [Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU, Signal::SIGCONT];
/// What shells add to a signal's number to make an exit status.
const SIGNAL_STATUS_BASE: i32 = 128;

/// A program that has ended.
pub struct Ended {
    pub status: ExitStatus,
    signals: SignalFd,
    inherited_mask: SigSet,
}

pub fn supervise(command: &mut Command) -> Result<Ended> {
    let mut caught = SigSet::all();
    JOB_CONTROL.into_iter().for_each(|signal| caught.remove(signal));
    let inherited_mask = caught.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let signals = SignalFd::with_flags(&caught, SfdFlags::SFD_CLOEXEC)?;
    let pipe = sigpipe::inherited();
    // SAFETY: no handler function is involved, and the closure makes only async-signal-safe calls.
    unsafe {
        // While `SIGCHLD` is ignored, the kernel throws exit statuses away.
        let children = signal(Signal::SIGCHLD, SigHandler::SigDfl)?;
        command.pre_exec(move || {
            signal(Signal::SIGCHLD, children)?;
            signal(Signal::SIGPIPE, pipe)?;
            // `SIGKILL` cannot be caught, so the kernel passes it on.
            prctl::set_pdeathsig(Signal::SIGKILL)?;
            Ok(inherited_mask.thread_set_mask()?)
        });
    }
    let mut child = command.spawn().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Ended { status, signals, inherited_mask });
        }
        if let Some(received) = signals.read_signal()?.filter(is_for_us_alone) {
            // SAFETY: the child is not reaped yet, so the number is still its own.
            unsafe { libc::kill(child.id().cast_signed(), received.ssi_signo.cast_signed()) };
        }
    }
}

/// The terminal signals the whole process group, and a second Ctrl-C makes many programs skip their clean-up.
fn is_for_us_alone(received: &siginfo) -> bool {
    let from_terminal = received.ssi_code == libc::SI_KERNEL;
    match received.ssi_signo.cast_signed() {
        libc::SIGCHLD => false,
        libc::SIGINT | libc::SIGQUIT | libc::SIGWINCH => !from_terminal,
        // A hang-up goes to the session's leader only.
        libc::SIGHUP => !from_terminal || getsid(None) == Ok(getpid()),
        _ => true,
    }
}

impl Ended {
    /// Lets a new signal interrupt us. Those that came while the program ended were meant for it.
    pub fn release_signals(&self) {
        if fcntl(&self.signals, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).is_ok() {
            while let Ok(Some(_)) = self.signals.read_signal() {}
        }
        let mut mask = self.inherited_mask;
        // A closed stderr must not end us before the trace is written.
        mask.add(Signal::SIGPIPE);
        let _ = mask.thread_set_mask();
    }

    /// Dies of the signal that the program died of, or else returns its exit status.
    pub fn imitate(self) -> ExitCode {
        let Some(number) = self.status.signal() else {
            return ExitCode::from(self.status.code().unwrap_or_default() as u8);
        };
        // Our core file would replace the program's.
        let _ = resource::setrlimit(resource::Resource::RLIMIT_CORE, 0, 0);
        let _ = prctl::set_dumpable(false);
        // SAFETY: no handler function is involved, and `only` is a valid set.
        unsafe {
            let mut only = *SigSet::empty().as_ref();
            libc::sigaddset(&mut only, number);
            libc::signal(number, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, std::ptr::null_mut());
            libc::raise(number);
        }
        // The first process of a container does not die of its own signal.
        ExitCode::from((SIGNAL_STATUS_BASE + number) as u8)
    }
}
