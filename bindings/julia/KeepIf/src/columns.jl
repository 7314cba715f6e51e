# Which of the user's arrays can be the columns of a table.

function columns_of(collection)
    arrays = as_tuple(collection)
    isempty(arrays) && throw(KeepIfError("a table needs at least one array"))
    for (name, array) in pairs(arrays)
        require_column(array, name, first(arrays))
    end
    collection isa AbstractVector && foreach(require_original, arrays, collection)
    return arrays
end

as_tuple(arrays::Union{Tuple,NamedTuple}) = arrays
as_tuple(arrays::AbstractVector) = isbitstype(eltype(arrays)) ? refuse_collection(arrays) : Tuple(arrays)
as_tuple(arrays) = refuse_collection(arrays)

refuse_collection(arrays) = throw(KeepIfError(
    "the arrays come in a tuple, a named tuple or a vector of arrays, not a $(typeof(arrays)); " *
    "write (x,) for one array, and NamedTuple(d) for a Dict with Symbol keys"))

# The first array sets the table's capacity and memory space.
function require_column(array, name, first_array)
    refuse(problem) = throw(KeepIfError("array $name $problem"))
    array isa AbstractArray || refuse("is a $(typeof(array)), which is not an array")
    ndims(array) > 0 || refuse("has no dimensions")
    isbitstype(eltype(array)) || refuse("holds $(eltype(array)), which cannot be moved as bytes")
    require_one_based(array, lazy"array $name")
    is_plain(array) && is_contiguous(array) || refuse(
        "is a $(nameof(typeof(array))) that is not contiguous plain memory; pass the arrays that " *
        "hold its data (eachcol(m) for an N × 3 matrix m), or go on with the copy that " *
        "$(on_gpu(array) ? "CuArray" : "Array")(a) makes")
    require_space(array, on_gpu(first_array), lazy"array $name")
    rows(array) == rows(first_array) ||
        refuse("has $(rows(array)) rows (its last dimension) but the table has $(rows(first_array))")
    return nothing
end

# A lazy vector may make a new array at each read, which nobody would see compacted.
function require_original(array, read_again)
    array === read_again || isempty(array) || address(array) == address(read_again) || throw(KeepIfError(
        "the vector hands out copies of its arrays; collect it, and go on with those"))
    return nothing
end
