//! The forms of `zetrace kernels`, and its list of queues.

use serde_json::json;
use zetrace_tests::{Loader, process};

use crate::scenario::*;

#[test]
fn a_queue_shows_its_settings_and_who_made_and_ended_it() {
    for loader in [Loader::V1_8, Loader::NEWEST] {
        let outcome = on_software("hand_over").loader(loader).succeed();
        let queues = listed(&outcome, "queues");
        let [queue, list, kept] = &queues[..] else { panic!("{queues:#?}") };
        let (queue_handle, list_handle) = outcome.stdout.split_once(' ').unwrap();
        let handed_over = json!({"handle": queue_handle, "engine": "compute", "created_by": "main", "destroyed_by": "libowner.so"});
        assert_has(queue, handed_over);
        let taken_over = json!({
            "name": "list1", "handle": list_handle, "device": "device1", "engine": "copy", "ordinal": 1, "index": 1,
            "mode": "ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS", "priority": "ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH",
            "flags": "ZE_COMMAND_QUEUE_FLAG_IN_ORDER", "created_by": "libowner.so", "destroyed_by": "main",
        });
        assert_has(list, taken_over);
        assert!(list["lifetime_ns"].as_u64() > Some(0));
        assert_has(kept, json!({"created_by": "main", "destroyed_by": null, "lifetime_ns": null}));
        assert_eq!(shown_by(&outcome, "zeCommandListDestroy", "queue"), [list.clone(), json!(null)]);
        assert_has(queue, shown_by(&outcome, "zeCommandQueueCreate", "queue").remove(0));
    }
}

#[test]
fn the_text_flags_spills_and_unfilled_sub_groups() {
    let text = process::stdout(&mut kernels_command(&on_software("mixed").succeed(), &[]));
    for line in [
        "2 kernels",
        "  param 4     struct, value, 12 B",
        "  WARNING     spills 128 bytes of registers to memory",
        "  WARNING     group size 3x1x1 does not fill its sub-groups of 16: 13 idle",
        "1 module",
        "1 queue",
    ] {
        assert!(text.lines().any(|found| found == line), "no {line:?} in\n{text}");
    }
}

#[test]
fn a_name_stays_text_in_every_format() {
    let outcome = on_software("hostile_names").succeed();
    let print = |format| process::stdout(&mut kernels_command(&outcome, &["--format", format]));
    let kernels: Vec<serde_json::Value> = serde_json::from_str(&print("json")).unwrap();
    assert_eq!(kernels[0]["name"], "=cmd()\x1b[2J\n\",x");
    let names =
        json!({"name": "ns::Saxpy<float>", "short_name": "Saxpy<float>", "mangled": "_ZTSN2ns5SaxpyIfEE"});
    assert_has(&kernels[1], names);

    let (text, csv) = (print("text"), print("CSV"));
    assert!(text.contains(r#"=cmd()\u{1b}[2J\n",x"#) && !text.contains('\x1b'), "{text}");
    let rows: Vec<_> = csv.lines().collect();
    assert!(rows.len() == 3 && rows[0].starts_with("name,short_name,mangled,module_name,"), "{csv}");
    assert!(rows[1].starts_with(r#""'=cmd()\u{1b}[2J\n"",x","'=cmd"#), "{csv}");
}

#[test]
fn a_program_with_no_kernel_has_an_empty_list() {
    let outcome = on_software("hand_over").succeed();
    assert_eq!(process::stdout(&mut kernels_command(&outcome, &["--format", "json"])), "[]\n");
}
