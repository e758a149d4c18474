//! Canonical text is stable, and survives editors and git.

use std::fs;

use crate::runs::*;

#[test]
fn equal_runs_have_equal_text() {
    let text = |jitter| fs::read_to_string(canonical(&plant(jitter).succeed(), &[])).unwrap();
    let first = text(0);
    assert!(
        first.contains("\"axpy\" group_count=2 group_size=64 global_offset=0 arg0=7.0f arg1=@alloc1"),
        "{first}"
    );
    (1..4).for_each(|jitter| assert_eq!(text(jitter), first));
}

#[test]
fn text_serves_as_either_side_however_it_was_saved() {
    let run = plant(0).env("KERNEL", "\"é\" \n=\\").succeed();
    let path = canonical(&run, &[]);
    let text = fs::read_to_string(&path).unwrap();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let forms = [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("# a comment\n\n{}", text.replace("\n  ", " \n\t").trim_end()).into_bytes(),
    ];
    for form in forms {
        fs::write(&path, form).unwrap();
        diff(SAME, &path, run.recording(), &[]);
        diff(SAME, run.recording(), &path, &[]);
    }
}

#[test]
fn damaged_text_is_never_the_same_and_its_line_is_named() {
    let run = plant(0).succeed();
    let path = canonical(&run, &[]);
    let text = fs::read_to_string(&path).unwrap();
    let damages = [
        (
            text.replacen("ordered\n", "<<<<<<< HEAD\n", 1),
            TROUBLE,
            "line 4: no line of canonical text starts with",
        ),
        (text.replacen("=@alloc1", "=@alloc99", 1), TROUBLE, "no line is named @alloc99"),
        (text.replacen("canonical 1", "canonical 2", 1), TROUBLE, "this zetrace reads `zetrace canonical 1`"),
        (text.replace("\nend\n", "\n"), TROUBLE, "the text is cut short"),
        (text[..text.len() / 2].to_owned(), DIFFERENT, "the text is cut short"),
    ];
    for (damaged, status, expected) in damages {
        fs::write(&path, damaged).unwrap();
        let output = diff(status, &path, run.recording(), &[]);
        assert!(format!("{}{}", output.stdout, output.stderr).contains(expected), "{output:?}");
    }
    fs::write(&path, text).unwrap();
    assert!(diff(TROUBLE, &path, run.recording(), &["--calls"]).stderr.contains("log --canonical --calls"));
    assert!(diff(TROUBLE, &path, run.recording(), &["--timing"]).stderr.contains("has no times"));
}

#[test]
fn an_extra_copy_in_a_loop_over_pooled_buffers_adds_and_removes_no_launch() {
    const COPY: &str = "  copy zeCommandListAppendMemoryCopy \"device to host\" bytes=1\n";
    let folder = tempfile::tempdir().unwrap();
    let turn = |buffers: [u32; 2]| {
        let launch =
            |(name, buffer)| format!("  launch zeCommandListAppendLaunchKernel \"{name}\" arg0={buffer}\n");
        String::from_iter(["a", "b"].into_iter().zip(buffers).map(launch))
    };
    let runs = [("old", turn([1, 1]) + &turn([2, 2])), ("new", turn([2, 2]) + COPY + &turn([3, 2]))];
    let [old, new] = runs.map(|(name, work)| {
        let path = folder.path().join(name).with_extension("txt");
        fs::write(&path, format!("zetrace canonical 1 work\nordered\nstream\n{work}end\n")).unwrap();
        path
    });
    let text = diff(DIFFERENT, old, new, &[]).stdout;
    assert_eq!([" added ", " removed "].map(|word| text.matches(word).count()), [1, 0], "{text}");
}
