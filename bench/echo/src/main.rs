//! Prints the C++ source of the `every_function` test's echo driver, which can call each function of the API.

#[allow(dead_code, reason = "only the test needs the calls that it expects in a log")]
#[path = "../../../tests/tests/every_function/cases.rs"]
mod cases;
#[path = "../../../tests/tests/every_function/values.rs"]
mod values;

fn main() {
    print!("{}", cases::generate().source);
}
