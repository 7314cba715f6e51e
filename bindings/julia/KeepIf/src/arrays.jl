# Where an array's memory is. The CUDA extension adds methods for CuArray.

on_gpu(::AbstractArray) = false
address(array::AbstractArray) = Ptr{Cvoid}(pointer(array))
stream(::AbstractArray) = C_NULL
is_strided(array::AbstractArray) = array isa StridedArray
new_count(::AbstractArray) = zeros(Int64, 1)

rows(array::AbstractArray) = size(array, ndims(array))
row_shape(array::AbstractArray) = (eltype(array), Base.front(size(array)))

function is_contiguous(array::AbstractArray)
    is_strided(array) || return false
    dense = Base.size_to_strides(1, size(array)...)
    return isempty(array) || all(map((n, a, b) -> n == 1 || a == b, size(array), strides(array), dense))
end

# `name` is a function, so that no text is made unless there is an error.
function require(array::AbstractArray, capacity, gpu, name::F) where {F}
    refuse(problem, code=:invalid_argument) = throw(KeepIfError("$(name()) $problem", code))
    ndims(array) > 0 || refuse("has no dimensions")
    isbitstype(eltype(array)) || refuse("holds $(eltype(array)), which cannot be moved as bytes")
    is_contiguous(array) || refuse("is a $(nameof(typeof(array))) that is not contiguous in memory")
    on_gpu(array) == gpu ||
        refuse("is on the $(gpu ? "CPU" : "GPU") but the table is not", :wrong_memory_space)
    rows(array) == capacity ||
        refuse("has $(rows(array)) rows (its last dimension) but the table has $capacity")
    return nothing
end
