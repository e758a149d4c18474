//! Profile info on the software driver, which unlike Intel's gives tokens.

use serde_json::{Value, json};
use zetrace_tests::{Loader, Outcome};

use crate::scenario::*;

const BOTH_FLAGS: [&str; 2] =
    ["ZET_PROFILE_FLAG_REGISTER_REALLOCATION", "ZET_PROFILE_FLAG_FREE_REGISTER_INFO"];

/// What the layer's own query was given, which must be what the program's was.
#[track_caller]
fn profile(outcome: &Outcome) -> Value {
    let profile = listed(outcome, "kernels")[0]["profile"].clone();
    assert_eq!(shown_by(outcome, "zetKernelGetProfileInfo", "profile"), std::slice::from_ref(&profile));
    assert_eq!(outcome.log().calls_to("zetKernelGetProfileInfo")[0]["args"]["profile"], profile);
    profile
}

#[test]
fn tokens_and_their_sequences_are_decoded() {
    let token =
        |size, count| json!({"type": "ZET_PROFILE_TOKEN_TYPE_FREE_REGISTER", "size": size, "count": count});
    let free = [(64, 32), (256, 64), (512, 8)].map(|(start, count)| json!({"start": start, "count": count}));
    for loader in [Loader::V1_8, Loader::NEWEST] {
        let outcome = on_software("profile").loader(loader).env("FLAGS", "-zet-profile-flags 3").succeed();
        let tokens = [token(28, 2), token(20, 1)];
        assert_eq!(
            profile(&outcome),
            json!({"flags": BOTH_FLAGS, "num_tokens": 2, "tokens": tokens, "free_registers": free})
        );
    }
}

#[test]
fn the_setting_adds_to_the_programs_flags_even_with_no_device_timing() {
    let run = on_software("profile").env("FLAGS", "-zet-profile-flags 1 -g").env("ZETRACE_DEVICE", "0");
    let outcome = run.env("ZETRACE_PROFILE_FLAGS", "0x2").succeed();
    assert_eq!((&*outcome.stdout, &profile(&outcome)["flags"]), ("3\n", &json!(BOTH_FLAGS)));
    assert_eq!(shown_by(&outcome, "zeModuleCreate", "desc")[0]["pBuildFlags"], "-zet-profile-flags 1 -g");
    assert_eq!(listed(&outcome, "modules")[0]["build_flags"], "-zet-profile-flags 0x3 -g");
}

#[test]
fn a_module_without_profile_flags_is_not_asked() {
    let outcome = on_software("profile").succeed();
    assert_has(&listed(&outcome, "kernels")[0], json!({"profile": null}));
    assert_has(&outcome.trace().json["otherData"]["added_calls"], json!({"zetKernelGetProfileInfo": null}));
}

#[test]
fn a_bad_token_is_reported_and_not_followed() {
    for (fault, problem) in [
        ("bad-token-type", "token 0 has the unknown type 0xffffffff"),
        ("bad-token-size", "token 0 has the impossible size 0"),
        ("bad-token-count", "token 0 has the count 4294967295, which does not fit its size of 28"),
    ] {
        let run = on_software("profile").env("ZETRACE_PROFILE_FLAGS", "2");
        let outcome = run.env("ZE_SOFTWARE_DRIVER_FAULTS", fault).succeed();
        assert_has(&profile(&outcome), json!({"num_tokens": 2, "free_registers": [], "problem": problem}));
    }
}
