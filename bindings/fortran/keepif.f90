! keepif.h for Fortran 2018. Compile this file with your program, and link with keepif::c.
! Arrays are passed as c_ptr, so they may be in host or GPU memory. Row indices count from 0.
module keepif
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: KEEPIF_OK = 0, KEEPIF_INVALID_ARGUMENT, KEEPIF_OVERLAP, KEEPIF_WRONG_MEMORY_SPACE
    enumerator :: KEEPIF_WRONG_DEVICE, KEEPIF_WORKSPACE_TOO_SMALL, KEEPIF_TABLE_MISMATCH
    enumerator :: KEEPIF_BAD_COUNT, KEEPIF_BAD_FIRST_ROW, KEEPIF_BAD_LABEL, KEEPIF_OVERFLOW
    enumerator :: KEEPIF_OUT_OF_MEMORY, KEEPIF_NO_DEVICE, KEEPIF_CUDA_FAILURE
    enumerator :: KEEPIF_INT8 = 1, KEEPIF_INT16, KEEPIF_INT32, KEEPIF_INT64
    enumerator :: KEEPIF_UINT8, KEEPIF_UINT16, KEEPIF_UINT32, KEEPIF_UINT64
    enumerator :: KEEPIF_FLOAT32, KEEPIF_FLOAT64
    enumerator :: KEEPIF_GREATER = 1, KEEPIF_GREATER_EQUAL, KEEPIF_LESS, KEEPIF_LESS_EQUAL
    enumerator :: KEEPIF_EQUAL, KEEPIF_NOT_EQUAL, KEEPIF_BETWEEN, KEEPIF_IS_FINITE
    enumerator :: KEEPIF_HOST = 1, KEEPIF_DEVICE = 2, KEEPIF_FOR_PARTITION = 4
    enumerator :: KEEPIF_STAY = -1, KEEPIF_DISCARD = -2
  end enum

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

  interface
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

    type(keepif_selector) function keepif_keep_if(key, type, relation, a, b) bind(c)
      import
      type(c_ptr), value :: key
      integer(c_int), value :: type, relation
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

  procedure(keepif_keep_if), bind(c) :: keepif_drop_if
  procedure(keepif_keep_where), bind(c) :: keepif_drop_where
  procedure(keepif_compact), bind(c) :: keepif_compact_unordered

contains

  ! keepif_last_error, as a Fortran string.
  function keepif_message() result(message)
    interface
      type(c_ptr) function keepif_last_error() bind(c)
        import
      end function
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(keepif_last_error(), letters, [strlen(keepif_last_error())])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

end module
