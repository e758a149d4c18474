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
