//! `--ignore`.

use std::fs;

use crate::runs::*;

#[test]
fn a_rule_ignores_what_it_names_and_nothing_else() {
    let (baseline, shape, copy) =
        (plant(0).succeed(), planted("shape", 9).succeed(), planted("copy", 9).succeed());
    for (status, new, rule) in [
        (SAME, &shape, "axpy"),
        (SAME, &shape, "group_*"),
        (SAME, &shape, "Kernel = ax*, field = group_size"),
        (SAME, &shape, "field:group_size"),
        (DIFFERENT, &shape, "kernel=axpy,field=arg0"),
        (DIFFERENT, &shape, "kernel=mix,field=group_size"),
        (SAME, &copy, "function=*MemoryCopy"),
        (DIFFERENT, &copy, "field=bytes"),
        (TROUBLE, &shape, "kernal=axpy"),
    ] {
        diff(status, baseline.folder(), new.folder(), &["--ignore", rule]);
    }
}

#[test]
fn rules_are_read_from_toml_and_a_mistake_is_named() {
    let (baseline, new) = (plant(0).succeed(), planted("member", 9).succeed());
    let path = new.folder().join("rules.toml");
    for (status, toml, expected) in [
        (
            SAME,
            "\u{feff}[[ignore]]\r\nkernel = 'mix'\r\nfield = 'arg0'\r\n",
            "rule: kernel=mix,field=arg0 (1 time)",
        ),
        (SAME, "kernels = ['m*']", "rule: kernel=m*"),
        (TROUBLE, "[[ignore]]\nkernal = 'mix'", "unknown field `kernal`"),
        (TROUBLE, "[[ignore]]", "names no function, kernel or field"),
    ] {
        fs::write(&path, toml).unwrap();
        let output = diff(status, baseline.folder(), new.folder(), &["--ignore", path.to_str().unwrap()]);
        assert!(format!("{}{}", output.stdout, output.stderr).contains(expected), "{output:?}");
    }
}

#[test]
fn a_rule_that_matches_nothing_gets_a_warning_and_leaves_the_verdict() {
    let (baseline, new) = (plant(0).succeed(), plant(1).succeed());
    let stderr = |rule| diff(SAME, baseline.folder(), new.folder(), &["--ignore", rule]).stderr;
    for (rule, hint) in [
        ("function=zeCommandListApendMemoryCopy", "; did you mean zeCommandListAppendMemoryCopy?"),
        ("kernel=apxy", "; did you mean axpy?"),
        ("kernel=axpy,field=groupsize", "; did you mean group_size?"),
        ("bytez", "; did you mean bytes?"),
        ("kernel=axpy,field=bytes", ""),
        ("field=axpy", ""),
    ] {
        assert_eq!(stderr(rule), format!("zetrace: the rule `{rule}` matches nothing in these runs{hint}\n"));
    }
    for rule in ["axpy", "bytes", "field=waits", "kernel=mix,field=arg0", "function=*MemoryPrefetch"] {
        assert_eq!(stderr(rule), "", "{rule}");
    }
    let warnings = |flags| report(SAME, baseline.folder(), new.folder(), flags)["warnings"].clone();
    assert!(warnings(&["--ignore", "apxy"])[0].as_str().unwrap().contains("`apxy`"));
    assert_eq!(warnings(&[]), serde_json::json!([]));
}

#[test]
fn a_kernel_in_a_long_scope_is_shown_and_ignored_by_its_own_name() {
    const MANGLED: &str = "_ZTSN6oneapi3mkl2vm6detail6unroll3usm6linear20of_a_very_deep_scope5saxpyIfEE";
    let [old, new] = [plant(0), planted("shape", 9)].map(|run| run.env("KERNEL", MANGLED).succeed());
    let changed = report(DIFFERENT, old.folder(), new.folder(), &[]);
    assert_eq!(summaries(&changed), ["saxpy<float>, launch 9: group_size 64 -> 32 (on list1)"]);
    for rule in ["kernel=saxpy", "kernel=saxpy<float>", "kernel=oneapi::*::saxpy"] {
        assert_eq!(diff(SAME, old.folder(), new.folder(), &["--ignore", rule]).stderr, "");
    }
}

#[test]
fn each_way_to_compare_allocations_hides_only_its_own_and_a_pool_is_suggested_where_it_would_do() {
    let baseline = plant(0).succeed();
    let refused = plant(1)
        .args(["allocation", "9"])
        .env("ZE_SOFTWARE_DRIVER_FAULTS", "zeMemAllocDevice#1=ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
    let pooling = ["allocation", "buffer", "offset", "inner"].map(|change| (SAME, SAME, planted(change, 9)));
    let others = ["copy", "shape", "scalar", "member", "wait"]
        .map(|change| (DIFFERENT, DIFFERENT, planted(change, 9)));
    let single = [(DIFFERENT, SAME, planted("larger", 9)), (DIFFERENT, DIFFERENT, refused)];
    for (pooled, ignored, run) in pooling.into_iter().chain(others).chain(single) {
        let new = run.finish();
        for (status, how) in [(DIFFERENT, "exact"), (pooled, "pooled"), (ignored, "ignored")] {
            assert_eq!(diff(status, baseline.folder(), new.folder(), &["--allocations", how]).stderr, "");
        }
        let stderr = diff(DIFFERENT, baseline.folder(), new.folder(), &[]).stderr;
        assert_eq!(stderr.contains("--allocations pooled"), pooled == SAME, "{run:?}");
    }
}
