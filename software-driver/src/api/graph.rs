//! Graphs, in the form of the specification (`Ext`) and in Intel's earlier one (`Exp`).

use std::sync::Arc;

use level_zero_sys::*;

use crate::abi::pointers::{Address, Callback, Link, Out};
use crate::call::Locked;
use crate::model::Context;
use crate::model::command::Work;
use crate::model::graph::{ExecutableGraph, Graph};
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::refusal::{Outcome, ensure, require};

fn answer(truth: bool) -> Outcome {
    Err(if truth { ZE_RESULT_QUERY_TRUE } else { ZE_RESULT_QUERY_FALSE }.into())
}

/// The `Exp` queries answer with results of their own.
fn as_exp(outcome: Outcome) -> Outcome {
    outcome.map_err(|refusal| match refusal.result {
        ZE_RESULT_QUERY_TRUE => ZE_RESULT_QUERY_TRUE_EXP.into(),
        ZE_RESULT_QUERY_FALSE => ZE_RESULT_QUERY_FALSE_EXP.into(),
        _ => refusal,
    })
}

fn capture_of(driver: &Locked, list: Handle<List>) -> Outcome<Handle<Graph>> {
    Ok(driver.objects.get(list)?.capture.ok_or(ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING)?)
}

pub fn create(driver: &mut Locked, context: Handle<Context>, _: Link, out: Out<Handle<Graph>>) -> Outcome {
    out.set_with(|| driver.objects.insert_child(context, Graph::default()))
}

pub fn create_exp(
    driver: &mut Locked,
    context: Handle<Context>,
    out: Out<Handle<Graph>>,
    next: Link,
) -> Outcome {
    create(driver, context, next, out)
}

pub fn begin(driver: &mut Locked, list: Handle<List>, _: Link) -> Outcome {
    driver.check_can_capture(list)?;
    let context = driver.objects.get(list)?.context;
    let graph = driver.objects.insert_child(context, Graph::default())?;
    driver.add_branch(graph, list)
}

pub fn begin_into(driver: &mut Locked, list: Handle<List>, graph: Handle<Graph>, _: Link) -> Outcome {
    require(driver.objects.get(graph)?.recording.branches.is_empty(), "the graph was captured into before")?;
    driver.add_branch(graph, list)
}

pub fn end(driver: &mut Locked, list: Handle<List>, _: Link, out: Out<Handle<Graph>>) -> Outcome {
    let graph = capture_of(driver, list)?;
    require(driver.objects.get(graph)?.recording.branches[0].0 == list, "a fork cannot end the capture")?;
    driver.end_capture(graph)?;
    out.set_if_wanted(graph)?;
    ensure(driver.objects.get(graph)?.recording.is_joined(), ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS)
}

pub fn end_exp(driver: &mut Locked, list: Handle<List>, out: Out<Handle<Graph>>, next: Link) -> Outcome {
    end(driver, list, next, out)
}

pub fn is_capturing(driver: &mut Locked, list: Handle<List>) -> Outcome {
    answer(driver.objects.get(list)?.capture.is_some())
}

pub fn is_capturing_exp(driver: &mut Locked, list: Handle<List>) -> Outcome {
    as_exp(is_capturing(driver, list))
}

pub fn of_list(driver: &mut Locked, list: Handle<List>, out: Out<Handle<Graph>>) -> Outcome {
    out.set(capture_of(driver, list)?)
}

pub fn primary_list(driver: &mut Locked, graph: Handle<Graph>, out: Out<Handle<List>>) -> Outcome {
    out.set(driver.objects.get(graph)?.recording.branches.first().ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?.0)
}

pub fn is_empty(driver: &mut Locked, graph: Handle<Graph>) -> Outcome {
    answer(driver.objects.get(graph)?.recording.nodes.is_empty())
}

pub fn is_empty_exp(driver: &mut Locked, graph: Handle<Graph>) -> Outcome {
    as_exp(is_empty(driver, graph))
}

pub fn instantiate(
    driver: &mut Locked,
    source: Handle<Graph>,
    _: Link,
    out: Out<Handle<ExecutableGraph>>,
) -> Outcome {
    let Graph { recording, is_capturing, .. } = driver.objects.get(source)?;
    require(!is_capturing, "the capture has not ended")?;
    ensure(recording.is_joined(), ZE_RESULT_ERROR_INVALID_GRAPH)?;
    let executable = ExecutableGraph { recording: Arc::new(recording.clone()), source };
    out.set_with(|| Ok(driver.objects.insert(executable)))
}

pub fn instantiate_exp(
    driver: &mut Locked,
    source: Handle<Graph>,
    out: Out<Handle<ExecutableGraph>>,
    next: Link,
) -> Outcome {
    instantiate(driver, source, next, out)
}

pub fn replay(driver: &mut Locked, graph: Handle<ExecutableGraph>, _: Link) -> Outcome<Work> {
    Ok(Work::Graph(driver.objects.get(graph)?.recording.clone()))
}

pub fn source(driver: &mut Locked, graph: Handle<ExecutableGraph>, out: Out<Handle<Graph>>) -> Outcome {
    out.set(driver.objects.get(graph)?.source)
}

pub fn on_destruction(
    driver: &mut Locked,
    graph: Handle<Graph>,
    callback: Callback,
    data: Address,
    _: Link,
) -> Outcome {
    driver.objects.get_mut(graph)?.on_destruction.push(Box::new(callback.bind(data)?));
    Ok(())
}

pub fn destroy(driver: &mut Locked, graph: Handle<Graph>) -> Outcome {
    driver.end_capture(graph)?;
    let callbacks = driver.destroy(graph)?.on_destruction;
    driver.unlocked(|| callbacks.iter().for_each(|callback| callback()));
    Ok(())
}

pub fn destroy_executable(driver: &mut Locked, graph: Handle<ExecutableGraph>) -> Outcome {
    driver.destroy(graph).map(drop)
}
