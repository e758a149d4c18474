//! The classification refuses what it cannot explain.

use super::exceptions::Points;
use super::*;
use crate::model::{Item, Kind, Signature};

fn model() -> Model {
    Model::load(&crate::model_folder()).unwrap()
}

/// The errors for the committed model with one more function, `zeNew`.
fn errors_with(params: &[&str]) -> Vec<String> {
    let mut model = model();
    let params = params.iter().map(|param| Member::parse(param).unwrap()).collect();
    let kind = Kind::Function(Signature { returns: "ze_result_t".to_owned(), params });
    model.apis[0].topics.insert("new".to_owned(), vec![Item { name: "zeNew".to_owned(), kind }]);
    errors(&model, EXCEPTIONS)
}

fn errors(model: &Model, exceptions: Exceptions) -> Vec<String> {
    let error = schema(model, exceptions).err().map_or_default(|error| error.to_string());
    error.lines().skip(1).map(str::to_owned).collect()
}

#[test]
fn an_unclassified_pointer_fails_generation() {
    for params in [
        &["void* p [in]"][..],
        &["size_t size [in]", "const uint8_t* p [in][range(size)]"],
        &["char* p [out]"],
        &["uint32_t count [in]", "uint64_t* p [in]"],
    ] {
        assert_eq!(errors_with(params), ["zeNew.p: unclassified pointer; list it in POINTERS"], "{params:?}");
    }
}

#[test]
fn a_pointer_that_its_notes_explain_needs_no_exception() {
    assert_eq!(errors_with(&["uint32_t count [in]", "uint64_t* p [in][range(count)]"]), [""; 0]);
}

#[test]
fn a_pointer_with_no_direction_fails_generation() {
    assert_eq!(errors_with(&["uint64_t* p"]), ["zeNew.p: no note says who writes it; list it in ACCESS"]);
}

#[test]
fn a_handle_output_of_an_unknown_verb_fails_generation() {
    assert_eq!(
        errors_with(&["ze_event_handle_t* p [out]"]),
        ["zeNew.p: is the object new? List it in ROLES"]
    );
}

#[test]
fn a_stale_exception_fails_generation() {
    let pointers = [EXCEPTIONS.pointers, &[("zeGone.p", Points::Nowhere)]].concat();
    let exceptions = Exceptions { pointers: &pointers, ..EXCEPTIONS };
    assert_eq!(errors(&model(), exceptions), ["zeGone.p: stale entry in POINTERS"]);
}
