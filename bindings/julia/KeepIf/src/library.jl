# The types of keepif.h, and its statuses as exceptions.

# `@call name(arguments...)::Type` is @ccall on the library, which is opened at the first call.
macro call(expression)
    call = expression.args[1]
    name = QuoteNode(call.args[1])
    address = Ref(C_NULL)
    call.args[1] = Expr(:$, :($address[] == C_NULL ? ($address[] = lookup($name)) : $address[]))
    return esc(:(@ccall $expression))
end

function lookup(name::Symbol)
    path = get(ENV, "KEEPIF_LIBRARY", "libkeepif_c")
    library = Libc.Libdl.dlopen(path; throw_error=false)
    library === nothing && error(
        "KeepIf could not open $path; build keepif, and set KEEPIF_LIBRARY to libkeepif_c.so")
    return Libc.Libdl.dlsym(library, name)::Ptr{Cvoid}
end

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

const CODES = (:invalid_argument, :overlap, :wrong_memory_space, :wrong_device,
    :workspace_too_small, :table_mismatch, :bad_count, :bad_first_row, :bad_label, :overflow,
    :out_of_memory, :no_device, :cuda_failure)

const WORDING = (
    "make the workspace with keepif::for_partition" => "make the Table with for_partition=true",
    "wrap it in keepif::external" => "pass external=true",
    "read part of a row with keep_rows" => "select by a mask",
    "the index of one" => "the number, from 0, of one",
    "keepif::stay" => "KeepIf.STAY",
    "keepif::discard" => "KeepIf.DISCARD",
    # The library counts columns and rows from 0.
    r"columns? \d+( and \d+)?|row \d+" =>
        found -> replace(found, "column" => "array", r"\d+" => n -> parse(Int, n) + 1))

@noinline function raise(status)
    message = replace(unsafe_string(@call keepif_last_error()::Cstring), WORDING...)
    needed = @call keepif_last_needed()::Int64
    throw(KeepIfError(CODES[status], message, needed, @call keepif_last_capacity()::Int64))
end

must(status::Cint) = status == 0 ? nothing : raise(status)

struct CColumn
    data::Ptr{Cvoid}
    row_bytes::Int64
    planes::Int64
    pitch::Int64
end

struct CSelector
    opaque::NTuple{5,UInt64}
end

const TYPES = (Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64)

for (code, T) in enumerate(TYPES)
    @eval type_code(::Type{$T}) = Cint($code)
end
type_code(::Type{Bool}) = type_code(UInt8)
type_code(T::Type) = throw(KeepIfError(
    "a key, mask or label holds integers, Float32 or Float64, not $T; make a mask from it"))
