"""
Stable in-place compaction of many arrays, whose last dimension runs over the rows.

It calls `libkeepif_c`: the file that `KEEPIF_LIBRARY` names, or else the one on the loader's path.
"""
module KeepIf

export Table, KeepIfError, compact!, compact_unordered!, partition!, extract!, split!
export keep_if, drop_if, keep_where, drop_where, between
public STAY, DISCARD

include("library.jl")
include("errors.jl")
include("arrays.jl")
include("columns.jl")
include("table.jl")
include("locks.jl")
include("selectors.jl")
include("thresholds.jl")
include("inputs.jl")
include("verbs.jl")

end
