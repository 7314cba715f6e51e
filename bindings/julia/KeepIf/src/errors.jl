# The library's failures as exceptions, in Julia's terms.

"""
A call was refused, and no row has been lost. `code` names the kind, such as `:overflow`; `needed`
is the size asked for, and `capacity` the one that was available.
"""
struct KeepIfError <: Exception
    code::Symbol
    message::String
    needed::Int64
    capacity::Int64
end

KeepIfError(message, code=:invalid_argument) = KeepIfError(code, "keepif: $message", 0, 0)
Base.showerror(io::IO, e::KeepIfError) = print(io, e.message)

const LEFT_BEHIND = "add it to the table, or pass external=true"

# For these reasons the library's own remedy is written for C++.
const REMEDIES = Dict(
    COLUMNS_OVERLAP => "give each array its own memory, or list only the one that holds both",
    KEY_NOT_A_COLUMN => LEFT_BEHIND,
    KEY_INSIDE_COLUMN => "for one element of each row, use a key such as view(array, 1, :)",
    LABELS_OVERLAP => "pass a copy of the labels",
    UNKNOWN_LABEL => "nothing was changed",
    NO_SPILL_AREA => "make the Table with for_partition=true",
    WAIT_IN_CAPTURE => "call length outside the capture, or use table.count on the GPU",
    IN_HOST_MEMORY => "copy it to a CuArray",
    IN_GPU_MEMORY => "wrap it in a CuArray, or copy it to an Array",
    OTHER_GPU_CURRENT => "call CUDA.device! first",
    NO_GPU => "Arrays run on the CPU",
    BUILT_WITHOUT_CUDA => "use Arrays, or build the library with KEEPIF_CUDA=ON")

must(status::Cint, arrays) = status == 0 ? nothing : raise(arrays)

# The record belongs to the thread, and a task that yields may resume on another. So nothing that
# can yield, such as taking a lock, may come between the failed call and these copies.
@noinline function raise(@nospecialize(arrays))
    failure = unsafe_load(@call keepif_last_failure()::Ptr{CFailure})
    problem, remedy = unsafe_string(failure.problem), unsafe_string(failure.remedy)

    problem = describe(failure, problem, arrays)
    remedy = get(REMEDIES, failure.reason, remedy)
    message = isempty(remedy) ? "keepif: $problem" : "keepif: $problem; $remedy"
    throw(KeepIfError(CODES[failure.status], message, failure.needed, failure.capacity))
end

# The library counts rows and columns from 0.
function describe(failure::CFailure, problem, @nospecialize(arrays))
    failure.reason == UNKNOWN_LABEL && return "row $(failure.row + 1) has label " *
        "$(failure.needed), which is neither KeepIf.STAY, KeepIf.DISCARD nor the number, from 0, " *
        "of one of the $(failure.capacity) outboxes"
    names = [name for (name, array) in pairs(arrays) if row_bytes(array) > 0]  # those it was given
    return replace(problem, ("{$(i - 1)}" => "array $(names[column + 1])"
                             for (i, column) in enumerate(failure.columns) if column >= 0)...)
end
