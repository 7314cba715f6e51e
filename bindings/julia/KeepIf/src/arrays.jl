# Where an array's memory is, and whether that memory is the whole array. The CUDA extension adds
# methods for CuArray to the first five functions.

const View = Union{SubArray,Base.ReshapedArray,Base.ReinterpretArray}

on_gpu(array::AbstractArray) = array isa View && on_gpu(parent(array))

# Whether moving the array's bytes moves its elements and nothing is left behind. Having a pointer
# is not enough: the array may keep more state beside it, or be read-only, or be on another device.
is_plain(::AbstractArray) = false
is_plain(::Union{Array,Memory}) = true
is_plain(array::View) = array isa StridedArray && !on_gpu(array) && is_plain(parent(array))

# On a GPU this may yield, and it ties the memory to the task's stream: earlier work on other streams
# comes first, and freeing comes after. So each call asks again for all the memory that it touches.
address(array::AbstractArray) = Ptr{Cvoid}(pointer(array))

# An uninitialised vector in the same memory space.
allocate(::AbstractArray, ::Type{T}, length) where {T} = Vector{T}(undef, length)

# Prepares the thread for a call, and returns the stream to give it. It must come after the call's
# last `address`, since a task that yields may resume on another thread.
enter(::AbstractArray) = C_NULL

space(array::AbstractArray) = on_gpu(array) ? DEVICE : HOST
rows(array::AbstractArray) = size(array, ndims(array))
row_shape(array::AbstractArray) = (eltype(array), Base.front(size(array)))
row_bytes(array::AbstractArray) = Base.elsize(Vector{eltype(array)}) * prod(Base.front(size(array)))

function is_contiguous(array::AbstractArray)
    dense = cumprod((1, Base.front(size(array))...))
    return isempty(array) || all(map((n, a, b) -> n == 1 || a == b, size(array), strides(array), dense))
end

function require_space(array::AbstractArray, gpu::Bool, name)
    on_gpu(array) == gpu || throw(KeepIfError(
        "$name is on the $(gpu ? "CPU" : "GPU") but the table is not", :wrong_memory_space))
    return nothing
end

function require_one_based(array::AbstractArray, name)
    all(axis -> first(axis) == 1, axes(array)) || throw(KeepIfError(
        "$name has offset axes, but a table's rows count from 1; pass the array that it wraps"))
    return nothing
end
