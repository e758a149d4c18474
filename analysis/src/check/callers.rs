//! The part of a call's backtrace that says where the program made it.

use zetrace_timeline::CallView;

/// What stands between a program and the driver, or below `main`.
const PLUMBING: [&str; 7] = ["libze_", "libur_", "libumf.", "libpi_", "libsycl.", "libomptarget", "libc.so"];
/// Pending calls are kept by the thousand, and C++ names run to kilobytes.
const FRAMES_KEPT: usize = 4;

/// The innermost frames outside the runtimes, or on a runtime's own thread inside them. Empty unless the
/// call has a backtrace.
#[inline]
pub(super) fn of(call: &CallView) -> Vec<String> {
    let frames = call.backtrace();
    let has_own = !frames.iter().all(|frame| is_plumbing(frame));
    let telling = frames.iter().filter(|frame| !has_own || !is_plumbing(frame));
    telling.take(FRAMES_KEPT).map(|frame| frame.to_string()).collect()
}

/// A frame is `file+offset`, alone or in brackets after its function.
fn is_plumbing(frame: &str) -> bool {
    let place = frame.rsplit_once('(').map_or(frame, |(_, place)| place);
    PLUMBING.iter().any(|library| place.starts_with(library))
}

#[test]
fn a_frame_goes_by_its_file_and_not_by_its_function() {
    assert!(is_plumbing("sycl::_V1::handler::finalize() (libsycl.so.9+0x377c2f)"));
    assert!(is_plumbing("libc.so.6+0x29fba"));
    assert!(!is_plumbing("libze_wrap(libur_queue*) at /src/app.cpp:41 (app+0x52d9)"));
}
