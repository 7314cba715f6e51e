! keepif.h for Fortran 2018. Compile this file with your program, and link with keepif::c.
! Arrays are passed as c_ptr, so they may be in host or GPU memory. Row indices count from 0.
module keepif
  use, intrinsic :: iso_c_binding
  implicit none
  private :: threshold, threshold_of, comparison

  enum, bind(c)
    enumerator :: KEEPIF_OK = 0, KEEPIF_INVALID_ARGUMENT, KEEPIF_OVERLAP, KEEPIF_WRONG_MEMORY_SPACE
    enumerator :: KEEPIF_WRONG_DEVICE, KEEPIF_WORKSPACE_TOO_SMALL, KEEPIF_TABLE_MISMATCH
    enumerator :: KEEPIF_BAD_COUNT, KEEPIF_BAD_FIRST_ROW, KEEPIF_BAD_LABEL, KEEPIF_OVERFLOW
    enumerator :: KEEPIF_OUT_OF_MEMORY, KEEPIF_NO_DEVICE, KEEPIF_CUDA_FAILURE
    enumerator :: KEEPIF_REASON_GENERAL = 0, KEEPIF_REASON_COLUMNS_OVERLAP
    enumerator :: KEEPIF_REASON_KEY_NOT_A_COLUMN, KEEPIF_REASON_KEY_INSIDE_COLUMN
    enumerator :: KEEPIF_REASON_LABELS_OVERLAP, KEEPIF_REASON_UNKNOWN_LABEL
    enumerator :: KEEPIF_REASON_NO_SPILL_AREA, KEEPIF_REASON_WAIT_IN_CAPTURE
    enumerator :: KEEPIF_REASON_IN_HOST_MEMORY, KEEPIF_REASON_IN_GPU_MEMORY
    enumerator :: KEEPIF_REASON_OTHER_GPU_CURRENT, KEEPIF_REASON_NO_GPU
    enumerator :: KEEPIF_REASON_BUILT_WITHOUT_CUDA
    enumerator :: KEEPIF_INT8 = 1, KEEPIF_INT16, KEEPIF_INT32, KEEPIF_INT64
    enumerator :: KEEPIF_UINT8, KEEPIF_UINT16, KEEPIF_UINT32, KEEPIF_UINT64
    enumerator :: KEEPIF_FLOAT32, KEEPIF_FLOAT64
    enumerator :: KEEPIF_HOST = 1, KEEPIF_DEVICE = 2, KEEPIF_FOR_PARTITION = 4
    enumerator :: KEEPIF_GREATER = 1, KEEPIF_GREATER_EQUAL, KEEPIF_LESS, KEEPIF_LESS_EQUAL
    enumerator :: KEEPIF_EQUAL, KEEPIF_NOT_EQUAL, KEEPIF_BETWEEN, KEEPIF_IS_FINITE
    enumerator :: KEEPIF_STAY = -1, KEEPIF_DISCARD = -2
  end enum

  type, bind(c) :: keepif_failure
    integer(c_int) :: status, reason
    type(c_ptr) :: problem, remedy  ! keepif_string reads them
    integer(c_int64_t) :: columns(2), row, needed, capacity
  end type

  type, bind(c) :: keepif_column
    type(c_ptr) :: data
    integer(c_int64_t) :: row_bytes
    integer(c_int64_t) :: planes = 0
    integer(c_int64_t) :: pitch = 0
  end type

  type, bind(c) :: keepif_selector
    integer(c_int64_t) :: opaque(5)
  end type

  type, bind(c) :: keepif_integers
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0
  end type

  type, bind(c) :: keepif_options
    integer(c_int64_t) :: first_row = 0
    type(keepif_integers) :: first_row_at, old_to_new, new_to_old, new_count
  end type

  ! A number of any kind, as keepif_compare takes it.
  type :: threshold
    integer(c_int8_t) :: bytes(8) = 0
    integer(c_int) :: type = -1  ! no keepif_type, so the verb refuses the selector
  end type

  interface
    type(c_ptr) function keepif_last_error() bind(c)
      import
    end function

    ! The address of a keepif_failure.
    type(c_ptr) function keepif_last_failure() bind(c)
      import
    end function

    integer(c_int64_t) function keepif_last_needed() bind(c)
      import
    end function

    integer(c_int64_t) function keepif_last_capacity() bind(c)
      import
    end function

    integer(c_int) function keepif_table_create(table, capacity, count, count_type, columns, &
                                                column_count) bind(c)
      import
      type(c_ptr), intent(out) :: table
      integer(c_int64_t), value :: capacity
      type(c_ptr), value :: count
      integer(c_int), value :: count_type
      type(keepif_column), intent(in) :: columns(*)
      integer(c_size_t), value :: column_count
    end function

    subroutine keepif_table_destroy(table) bind(c)
      import
      type(c_ptr), value :: table
    end subroutine

    integer(c_int) function keepif_workspace_create(ws, flags, table) bind(c)
      import
      type(c_ptr), intent(out) :: ws
      integer(c_int), value :: flags
      type(c_ptr), value :: table
    end function

    integer(c_int) function keepif_workspace_borrow(ws, flags, table, scratch, bytes) bind(c)
      import
      type(c_ptr), intent(out) :: ws
      integer(c_int), value :: flags
      type(c_ptr), value :: table, scratch
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function keepif_required_bytes(bytes, flags, table) bind(c)
      import
      integer(c_size_t), intent(out) :: bytes
      integer(c_int), value :: flags
      type(c_ptr), value :: table
    end function

    subroutine keepif_workspace_destroy(ws) bind(c)
      import
      type(c_ptr), value :: ws
    end subroutine

    type(c_ptr) function keepif_failed_flag(ws) bind(c)
      import
      type(c_ptr), value :: ws
    end function

    integer(c_int) function keepif_table_bind(table, ws) bind(c)
      import
      type(c_ptr), value :: table, ws
    end function

    type(keepif_selector) function keepif_compare(key, type, relation, a, a_type, b, b_type, &
                                                  keep) bind(c)
      import
      type(c_ptr), value :: key
      integer(c_int), value :: type, relation, a_type, b_type, keep
      type(*), intent(in), optional :: a, b
    end function

    type(keepif_selector) function keepif_keep_where(mask, type) bind(c)
      import
      type(c_ptr), value :: mask
      integer(c_int), value :: type
    end function

    type(keepif_selector) function keepif_external(selector) bind(c)
      import
      type(keepif_selector), value :: selector
    end function

    integer(c_int) function keepif_compact(ws, table, selector, options, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, stream
      type(keepif_selector), value :: selector
      type(keepif_options), intent(in), optional :: options
    end function

    integer(c_int) function keepif_partition(ws, table, selector, dropped, dropped_type, options, &
                                             stream) bind(c)
      import
      type(c_ptr), value :: ws, table, dropped, stream
      type(keepif_selector), value :: selector
      integer(c_int), value :: dropped_type
      type(keepif_options), intent(in), optional :: options
    end function

    integer(c_int) function keepif_extract(ws, table, selector, outbox, options, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, outbox, stream
      type(keepif_selector), value :: selector
      type(keepif_options), intent(in), optional :: options
    end function

    integer(c_int) function keepif_split(ws, table, labels, label_type, outboxes, outbox_count, &
                                         options, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, labels, stream
      integer(c_int), value :: label_type
      type(c_ptr), intent(in) :: outboxes(*)
      integer(c_size_t), value :: outbox_count
      type(keepif_options), intent(in), optional :: options
    end function

    integer(c_int) function keepif_append(ws, table, source, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, source, stream
    end function

    integer(c_int) function keepif_select_indices(ws, table, selector, indices, index_type, count, &
                                                  count_type, options, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, indices, count, stream
      type(keepif_selector), value :: selector
      integer(c_int), value :: index_type, count_type
      type(keepif_options), intent(in), optional :: options
    end function

    integer(c_int) function keepif_set_size(ws, table, rows, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, stream
      integer(c_int64_t), value :: rows
    end function

    integer(c_int) function keepif_size_async(ws, table, pinned, type, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, pinned, stream
      integer(c_int), value :: type
    end function

    integer(c_int) function keepif_size(ws, table, rows, stream) bind(c)
      import
      type(c_ptr), value :: ws, table, stream
      integer(c_int64_t), intent(out) :: rows
    end function

    integer(c_int) function keepif_check(ws, stream) bind(c)
      import
      type(c_ptr), value :: ws, stream
    end function
  end interface

  procedure(keepif_keep_where), bind(c) :: keepif_drop_where
  procedure(keepif_compact), bind(c) :: keepif_compact_unordered

contains

  ! c_loc, which stops the program if the array has gaps: a verb would overwrite what lies in them.
  ! Without bind(c), gfortran passes a contiguous copy of a section such as particles%x. With
  ! intent(inout), an expression, whose address would not last, does not compile.
  type(c_ptr) function keepif_loc(array) bind(c, name="")
    type(*), target, intent(inout) :: array(..)
    if (size(array, kind=c_int64_t) > 1 .and. .not. is_contiguous(array)) then
      error stop "keepif: the array is not contiguous; pass the whole array that it is a part of"
    end if
    keepif_loc = c_loc(array)
  end function

  ! These two replace the C functions, which would read a threshold as if it had the key's kind.
  type(keepif_selector) function keepif_keep_if(key, type, relation, a, b)
    type(c_ptr), value :: key
    integer(c_int), value :: type, relation
    class(*), intent(in), optional :: a, b
    keepif_keep_if = comparison(key, type, relation, a, b, keep=1_c_int)
  end function

  type(keepif_selector) function keepif_drop_if(key, type, relation, a, b)
    type(c_ptr), value :: key
    integer(c_int), value :: type, relation
    class(*), intent(in), optional :: a, b
    keepif_drop_if = comparison(key, type, relation, a, b, keep=0_c_int)
  end function

  type(keepif_selector) function comparison(key, type, relation, a, b, keep)
    type(c_ptr), intent(in) :: key
    integer(c_int), intent(in) :: type, relation, keep
    class(*), intent(in), optional :: a, b
    type(threshold) :: first, second

    ! A threshold that is left out stays out, so that the verb can say if it was needed.
    if (.not. present(a)) then
      comparison = keepif_compare(key, type, relation, a_type=0_c_int, b_type=0_c_int, keep=keep)
      return
    end if
    first = threshold_of(a, type)
    if (present(b)) then
      second = threshold_of(b, type)
      comparison = keepif_compare(key, type, relation, first%bytes(1), first%type, &
                                  second%bytes(1), second%type, keep)
    else
      comparison = keepif_compare(key, type, relation, first%bytes(1), first%type, &
                                  b_type=0_c_int, keep=keep)
    end if
  end function

  type(threshold) function threshold_of(number, key_type) result(made)
    class(*), intent(in) :: number
    integer(c_int), intent(in) :: key_type

    made = threshold()
    select type (number)
    type is (integer(c_int8_t))
      call store(transfer(number, made%bytes), KEEPIF_INT8)
    type is (integer(c_int16_t))
      call store(transfer(number, made%bytes), KEEPIF_INT16)
    type is (integer(c_int32_t))
      call store(transfer(number, made%bytes), KEEPIF_INT32)
    type is (integer(c_int64_t))
      call store(transfer(number, made%bytes), KEEPIF_INT64)
    type is (real(c_float))
      call store(transfer(number, made%bytes), KEEPIF_FLOAT32)
    type is (real(c_double))
      call store(transfer(number, made%bytes), KEEPIF_FLOAT64)
    type is (logical(c_bool))
      call store(transfer(number, made%bytes), KEEPIF_INT8)
    type is (logical)
      call store(transfer(number, made%bytes), &
                 merge(KEEPIF_INT64, KEEPIF_INT32, storage_size(number) == 64))
    type is (character(*))
      if (len(number) == 1) call store(transfer(number(1:1), made%bytes), KEEPIF_INT8)
    end select

    ! Fortran has no unsigned kinds, so an unsigned key's own kind is the signed one of its width.
    if (KEEPIF_UINT8 <= key_type .and. key_type <= KEEPIF_UINT64) then
      if (made%type - KEEPIF_INT8 == key_type - KEEPIF_UINT8) made%type = key_type
    end if
  contains
    subroutine store(bytes, type)
      integer(c_int8_t), intent(in) :: bytes(:)
      integer(c_int), intent(in) :: type
      made%bytes(:size(bytes)) = bytes
      made%type = type
    end subroutine
  end function

  ! keepif_last_error, as a Fortran string.
  function keepif_message() result(message)
    character(:), allocatable :: message
    message = keepif_string(keepif_last_error())
  end function

  ! A copy of a C string.
  function keepif_string(text) result(string)
    type(c_ptr), intent(in) :: text
    interface
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(text, letters, [strlen(text)])
    allocate (character(size(letters)) :: string)
    if (size(letters) > 0) string = transfer(letters, string)
  end function

end module
