"""Arrange a stencil's loops for threads or for a GPU, and make its SDFG."""

from __future__ import annotations

from typing import Any


def to_sdfg(tree: Any, on_gpu: bool) -> Any:
    from gt4py.cartesian.gtc.dace.treeir_to_stree import TreeIRToScheduleTree

    root = TreeIRToScheduleTree().visit(tree)
    for vertical in root.children:
        for stage in vertical.children:
            _nest(stage)
    schedule = _schedule_for_gpu if on_gpu else _schedule_for_cpu
    _in_order(root, [scope for loop in root.children for scope in schedule(loop)])
    sdfg = root.as_sdfg(validate=False, simplify=False)
    _privatize(sdfg, {name for name, data in sdfg.arrays.items() if data.transient})
    return sdfg


def _nest(stage: Any) -> None:
    """Have the work at one point become an SDFG of its own."""
    from dace.sdfg.analysis.schedule_tree.treenodes import StateBoundaryNode

    stage.children.insert(0, StateBoundaryNode())
    stage.children[0].parent = stage


def _privatize(sdfg: Any, scalars: set[str]) -> None:
    """Move scalar temporaries into the SDFG of their point, or else threads would share them."""
    from dace import Memlet, nodes

    for state in sdfg.states():
        scopes = dict(state.scope_dict())
        exits = {entry: state.exit_node(entry) for entry in scopes.values() if entry}
        for edge in state.edges():
            if edge.data.data in scalars:
                state.remove_edge_and_connectors(edge)
        for node, entry in scopes.items():
            if isinstance(node, nodes.AccessNode) and node.data in scalars:
                state.remove_node(node)
            elif isinstance(node, nodes.NestedSDFG):
                if "__i" in entry.map.params:
                    for name in scalars & node.sdfg.arrays.keys():
                        node.sdfg.arrays[name].transient = True
                else:
                    _privatize(node.sdfg, scalars)
            if entry and isinstance(node, nodes.NestedSDFG | nodes.MapEntry):
                if not state.in_degree(node):
                    state.add_nedge(entry, node, Memlet())
                if not state.out_degree(exits.get(node, node)):
                    state.add_nedge(exits.get(node, node), exits[entry], Memlet())
    for name in scalars & sdfg.arrays.keys():
        sdfg.remove_data(name, validate=False)


def _in_order(parent: Any, scopes: list[Any]) -> None:
    """A state for each. Left in one, DaCe joins them by a copy of a whole array onto itself."""
    from dace.sdfg.analysis.schedule_tree.treenodes import StateBoundaryNode

    parent.children = [node for scope in scopes for node in (StateBoundaryNode(), scope)][1:]
    for child in parent.children:
        child.parent = parent


def _schedule_for_cpu(vertical: Any) -> list[Any]:
    """Threads share the levels if they can, and otherwise the rows."""
    import dace
    from dace.sdfg.analysis.schedule_tree.treenodes import MapScope

    if isinstance(vertical, MapScope):
        for horizontal in vertical.children:
            horizontal.node.map.schedule = dace.ScheduleType.Sequential
    _in_order(vertical, vertical.children)
    return [vertical]


def _schedule_for_gpu(vertical: Any) -> list[Any]:
    """One kernel for each stage, so that none has to wait for all of its blocks."""
    import dace
    from dace.sdfg.analysis.schedule_tree.treenodes import ForScope, MapScope

    stages = list(vertical.children)
    if isinstance(vertical, MapScope):
        levels = vertical.node.map
        for stage in stages:
            points = stage.node.map
            points.params = [*levels.params, *points.params]
            points.range = dace.subsets.Range([*levels.range, *points.range])
        return stages
    if len(stages) > 1:  # they may depend on each other at every level, so the host sweeps
        _in_order(vertical, stages)
        return [vertical]
    sweep = ForScope(loop=vertical.loop, children=list(stages[0].children), parent=stages[0])
    for child in sweep.children:
        child.parent = sweep
    stages[0].children = [sweep]
    return stages
