//! The nodes of CUDA graphs, from CUPTI's callbacks about resources.

use std::ffi::c_void;

use super::calls::CallId;
use super::{Cupti, SUCCESS};
use crate::Event;

/// `CUPTI_CB_DOMAIN_RESOURCE`.
pub const RESOURCE: u32 = 3;
const CREATED: u32 = 13;
const DEPENDENCY_CREATED: u32 = 15;
/// Instantiating a graph clones its nodes, and kernels bear the clones' ids.
const CLONED: u32 = 20;
pub const CALLBACKS: [CallId; 3] =
    [(RESOURCE, CREATED), (RESOURCE, DEPENDENCY_CREATED), (RESOURCE, CLONED)];

/// `CUpti_ResourceData`, where it is about a graph.
#[repr(C)]
pub struct ResourceData {
    _context_and_stream: [usize; 2],
    graph: *const GraphData,
}

/// The beginning of `CUpti_GraphData`.
#[repr(C)]
struct GraphData {
    _graph_and_original: [usize; 2],
    node: *mut c_void,
    original: *mut c_void,
    _node_type: u32,
    dependency: *mut c_void,
}

impl ResourceData {
    /// The event for the callback `id`, which came inside the call with the id `correlation`.
    pub fn event(&self, cupti: &Cupti, id: u32, correlation: Option<u32>) -> Option<Event> {
        // SAFETY: CUPTI's data is valid during the callback.
        let graph = unsafe { self.graph.as_ref() }?;
        let id_of = |node| {
            let mut id = 0;
            // SAFETY: the node is one that CUPTI has just passed, and it refuses a null one.
            (unsafe { (cupti.node_id)(node, &raw mut id) } == SUCCESS).then_some(id)
        };
        let node = id_of(graph.node)?;
        match id {
            CREATED => Some(Event::GraphNode { node, correlation: correlation? }),
            DEPENDENCY_CREATED => {
                Some(Event::GraphDependency { node, after: id_of(graph.dependency)? })
            }
            CLONED => Some(Event::GraphClone { node, original: id_of(graph.original)? }),
            _ => None,
        }
    }
}
