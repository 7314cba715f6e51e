"""
The few names of CUDA.jl that the extension uses, on host memory. It runs nothing on a GPU; it
records which task's stream each array is tied to, and whether the thread is ready for a call.
"""
module CUDA

mutable struct CuArray{T,N} <: DenseArray{T,N}
    const data::Array{T,N}
    user::Union{Task,Nothing}
end

CuArray(array::AbstractArray) = CuArray(Array(array), nothing)
const AnyCuArray = Union{CuArray,SubArray{<:Any,<:Any,<:CuArray}}

const last_allocated = Ref{CuArray}()
CuArray{T}(::UndefInitializer, length) where {T} = last_allocated[] = CuArray(Vector{T}(undef, length))

Base.size(array::CuArray) = size(array.data)
Base.elsize(::Type{<:CuArray{T}}) where {T} = sizeof(T)
Base.IndexStyle(::Type{<:CuArray}) = IndexLinear()
Base.getindex(array::CuArray, i::Int) = array.data[i]
Base.setindex!(array::CuArray, value, i::Int) = setindex!(array.data, value, i)
Base.dataids(array::CuArray) = Base.dataids(array.data)

# It is no Ptr, so host code cannot use it by accident.
struct CuPtr
    address::UInt
end
Base.UInt(pointer::CuPtr) = pointer.address

# Waiting for another stream yields, after which the task may be on a thread with another context.
function Base.pointer(array::CuArray)
    array.user === current_task() || yield()
    array.user = current_task()
    task_local_storage(:active, nothing)
    return CuPtr(UInt(pointer(array.data)))
end

context() = :context
activate(context) = task_local_storage(:active, context)
is_active() = task_local_storage(:active) === context()

# The library's CPU back end takes only the null stream.
stream() = (; handle=C_NULL)

end
