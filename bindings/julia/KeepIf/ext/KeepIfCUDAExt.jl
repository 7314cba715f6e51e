# CuArrays for the functions of src/arrays.jl.
module KeepIfCUDAExt

using CUDA: CUDA, AnyCuArray, CuArray
using KeepIf

KeepIf.on_gpu(::AnyCuArray) = true

# CUDA.jl makes contiguous views, reshapes and reinterpretations into CuArrays too.
KeepIf.is_plain(::CuArray) = true

# `pointer` waits for the stream that last used the memory, and makes the task's stream its user.
KeepIf.address(array::CuArray) = Ptr{Cvoid}(UInt(pointer(array)))

KeepIf.allocate(::CuArray, ::Type{T}, length) where {T} = CuArray{T}(undef, length)

# CUDA.jl keeps a GPU for each task, but CUDA keeps one for each thread. Making the task's first
# stream may yield, so it comes first.
function KeepIf.enter(::CuArray)
    stream = CUDA.stream()
    CUDA.activate(CUDA.context())
    return Ptr{Cvoid}(stream.handle)
end

end
