//! What a call does to the objects that its parameters name, by the API's naming conventions.

use crate::member::Member;
use crate::schema::{Access, Role};

const EVENT: &str = "ze_event_handle_t";
const FINDING_VERBS: [&str; 2] = ["Get", "Enum"];
const CREATING_VERBS: [&str; 5] = ["Attach", "Create", "Import", "Instantiate", "Open"];

/// `handle` is the kind of handle that the parameter is or points to. `None` is a handle output of a function
/// whose name does not say whether the object is new.
pub fn of(function: &str, param: &Member, handle: Option<&str>, access: Access) -> Option<Role> {
    let says = |verbs: &[&str]| verbs.iter().any(|verb| function.contains(verb));
    match handle {
        _ if param.release => Some(Role::Releases),
        None => Some(Role::Uses),
        Some(_) if access == Access::Out && says(&FINDING_VERBS) => Some(Role::Uses),
        Some(_) if access == Access::Out => says(&CREATING_VERBS).then_some(Role::Creates),
        Some(_) if says(&["Destroy"]) => Some(Role::Releases),
        Some(EVENT) if says(&["Append"]) => {
            Some(if param.pointers == 0 { Role::Signals } else { Role::Awaits })
        }
        Some(_) => Some(Role::Uses),
    }
}
