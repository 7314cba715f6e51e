! Particles drift through a slab, and those that cross x = 1 are recorded in a second table. With the
! argument "gpu" the arrays are in managed memory and the GPU filters them.
program from_fortran
  use keepif
  implicit none

  integer(c_int64_t), parameter :: capacity = 100000
  integer, parameter :: steps = 50
  real(c_double), parameter :: wall = 1

  type, bind(c) :: particles
    integer(c_int64_t) :: count
    real(c_double) :: x(capacity)
    real(c_double) :: velocity(capacity, 3)  ! three planes
    integer(c_int32_t) :: tag(2, capacity)   ! two numbers a row
  end type

  type(particles), pointer :: p, absorbed
  type(c_ptr) :: table, outbox, ws
  type(keepif_selector) :: inside
  integer(c_int64_t) :: live
  integer :: i, step
  integer, allocatable :: ids(:), left(:)
  character(3) :: argument
  logical :: on_gpu

  call get_command_argument(1, argument)
  on_gpu = argument == "gpu"
  call make(p, table)
  call make(absorbed, outbox)
  ids = [(i, i=1, int(capacity))]
  p%count = capacity
  p%x = 0
  p%velocity = spread(speed(ids), 2, 3)
  p%tag = spread(ids, 1, 2)

  call must(keepif_workspace_create(ws, merge(KEEPIF_DEVICE, KEEPIF_HOST, on_gpu), table))
  inside = keepif_keep_if(keepif_loc(p%x), KEEPIF_FLOAT64, KEEPIF_LESS, wall)
  live = capacity
  do step = 1, steps
    p%x(:live) = p%x(:live) + p%velocity(:live, 1)
    call must(keepif_extract(ws, table, inside, outbox, stream=c_null_ptr))
    call must(keepif_size(ws, table, live, c_null_ptr))
  end do

  left = pack(ids, speed(ids) * steps < wall)
  if (live /= size(left) .or. live + absorbed%count /= capacity) error stop "wrong count"
  if (any(p%tag(2, :live) /= left)) error stop "wrong particles"
  if (any(abs(p%velocity(:live, 3) - speed(left)) > 0)) error stop "wrong velocities"
  print '(i0, " particles are left and ", i0, " were absorbed.")', live, absorbed%count

  ! An error is a status and a message.
  if (keepif_set_size(ws, table, capacity + 1, c_null_ptr) /= KEEPIF_BAD_COUNT) error stop
  if (index(keepif_message(), "100001") == 0) error stop "wrong message"
  call keepif_workspace_destroy(ws)
  call keepif_table_destroy(table)
  call keepif_table_destroy(outbox)

contains

  elemental real(c_double) function speed(id)
    integer, intent(in) :: id
    speed = mod(id, 32) / 1024.0_c_double
  end function

  subroutine must(status)
    integer(c_int), intent(in) :: status
    if (status /= KEEPIF_OK) error stop keepif_message()
  end subroutine

  subroutine make(arrays, handle)
    type(particles), pointer, intent(out) :: arrays
    type(c_ptr), intent(out) :: handle
    allocate (arrays)
#if KEEPIF_WITH_CUDA
    if (on_gpu) call move_to_managed_memory(arrays)
#endif
    arrays%count = 0
    call must(keepif_table_create(handle, capacity, c_loc(arrays%count), KEEPIF_INT64, &
                                  [keepif_column(keepif_loc(arrays%x), 8), &
                                   keepif_column(keepif_loc(arrays%velocity), 8, 3, capacity), &
                                   keepif_column(keepif_loc(arrays%tag), 8)], 3_c_size_t))
  end subroutine

#if KEEPIF_WITH_CUDA
  subroutine move_to_managed_memory(arrays)
    type(particles), pointer, intent(inout) :: arrays
    interface
      integer(c_int) function cudaMallocManaged(memory, bytes, flags) bind(c, name="cudaMallocManaged")
        import
        type(c_ptr), intent(out) :: memory
        integer(c_size_t), value :: bytes
        integer(c_int), value :: flags
      end function
    end interface
    type(c_ptr) :: memory
    integer :: unset
    if (cudaMallocManaged(memory, c_sizeof(arrays), 1) /= 0) then
      call get_environment_variable("KEEPIF_REQUIRE_GPU", status=unset)
      if (unset == 0) error stop "There is no usable GPU."
      stop 77  ! ctest's "skipped"
    end if
    deallocate (arrays)
    call c_f_pointer(memory, arrays)
  end subroutine
#endif

end program
