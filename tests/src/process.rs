//! Child processes that cannot hang a test: each has a time limit and its own process group.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// The default limit. It only ends hangs, so it allows for a slow and busy machine.
pub const TIME_LIMIT: Duration = Duration::from_secs(180);

/// How a process ended and what it printed.
#[derive(Debug)]
pub struct Output {
    /// Its exit code or signal.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// Panics, with all that was printed, unless the process succeeded.
    #[track_caller]
    pub fn assert_success(&self) {
        let Self { status, stdout, stderr } = self;
        assert!(status.success(), "{status}\n--- stdout\n{stdout}\n--- stderr\n{stderr}");
    }
}

/// Runs a command to its end, with no input.
#[track_caller]
pub fn output(command: &mut Command) -> Output {
    Process::start(command).wait(TIME_LIMIT)
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = output(command);
    output.assert_success();
    output.stdout
}

/// A running process. It prints to files, which no descendant can hold open against us.
pub(crate) struct Process {
    child: Child,
    description: String,
    stdout: File,
    stderr: File,
}

impl Process {
    #[track_caller]
    pub(crate) fn start(command: &mut Command) -> Self {
        let description = format!("{command:?}");
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
        let share = |file: &File| file.try_clone().expect("a second descriptor");
        command.stdin(Stdio::null()).stdout(share(&stdout)).stderr(share(&stderr));
        match command.process_group(0).spawn() {
            Ok(child) => Self { child, description, stdout, stderr },
            Err(error) => panic!("cannot start {description}: {error}"),
        }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    #[track_caller]
    pub(crate) fn wait(mut self, limit: Duration) -> Output {
        let status = self.child.wait_timeout(limit).expect("the child can be waited for");
        let (stdout, stderr) = (text_of(&mut self.stdout), text_of(&mut self.stderr));
        let Some(status) = status else {
            let description = &self.description;
            panic!("{description} ran over {limit:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}");
        };
        Output { status, stdout, stderr }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: `killpg` takes no memory. The child is not reaped, so the group is still its.
            unsafe { libc::killpg(self.child.id().cast_signed(), libc::SIGKILL) };
            let _ = self.child.wait();
        }
    }
}

fn text_of(file: &mut File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the output can be read");
    String::from_utf8_lossy_owned(bytes)
}

#[test]
#[should_panic(expected = "ran over")]
fn a_hang_fails_the_test() {
    Process::start(Command::new("sleep").arg("infinity")).wait(Duration::ZERO);
}
