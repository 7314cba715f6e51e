# Calling the C library, and the types of keepif.h.

# `@call name(arguments...)::Type` is @ccall on the library, which is opened at the first call.
# Without gc_safe, a call that waits for the GPU would stall every thread that needs a collection.
macro call(expression)
    call = expression.args[1]
    name = QuoteNode(call.args[1])
    address = Ref(C_NULL)
    call.args[1] = Expr(:$, :($address[] == C_NULL ? ($address[] = lookup($name)) : $address[]))
    return esc(:(@ccall gc_safe = true $expression))
end

function lookup(name::Symbol)
    path = get(ENV, "KEEPIF_LIBRARY", "libkeepif_c")
    library = Libc.Libdl.dlopen(path; throw_error=false)
    library === nothing && error(
        "KeepIf could not open $path; build keepif, and set KEEPIF_LIBRARY to libkeepif_c.so")
    address = Libc.Libdl.dlsym(library, name; throw_error=false)
    address === nothing && error("$path has no $name; build the keepif that this KeepIf came with")
    return address::Ptr{Cvoid}
end

const Handle = Ptr{Cvoid}

const HOST, DEVICE, FOR_PARTITION = Cint.((1, 2, 4))
const MAX_OUTBOXES = 64

@enum Relation::Cint GREATER = 1 GREATER_EQUAL LESS LESS_EQUAL EQUAL NOT_EQUAL BETWEEN IS_FINITE

@enum Reason::Cint begin
    GENERAL
    COLUMNS_OVERLAP
    KEY_NOT_A_COLUMN
    KEY_INSIDE_COLUMN
    LABELS_OVERLAP
    UNKNOWN_LABEL
    NO_SPILL_AREA
    WAIT_IN_CAPTURE
    IN_HOST_MEMORY
    IN_GPU_MEMORY
    OTHER_GPU_CURRENT
    NO_GPU
    BUILT_WITHOUT_CUDA
end

# The values of keepif_status, from 1.
const CODES = (:invalid_argument, :overlap, :wrong_memory_space, :wrong_device,
    :workspace_too_small, :table_mismatch, :bad_count, :bad_first_row, :bad_label, :overflow,
    :out_of_memory, :no_device, :cuda_failure)

struct CFailure
    status::Cint
    reason::Reason
    problem::Cstring
    remedy::Cstring
    columns::NTuple{2,Int64}
    row::Int64
    needed::Int64
    capacity::Int64
end

struct CColumn
    data::Ptr{Cvoid}
    row_bytes::Int64
    planes::Int64
    pitch::Int64
end

struct CSelector
    opaque::NTuple{5,UInt64}
end

# The values of keepif_type, from 1.
const TYPES = (Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64)
const CNumber = Union{Bool,TYPES...}

for (code, T) in enumerate(TYPES)
    @eval type_code(::Type{$T}) = Cint($code)
end
type_code(::Type{Bool}) = type_code(UInt8)
