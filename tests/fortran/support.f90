! Assertions, and a table of ids on the CPU.
module support
  use keepif
  implicit none

  integer(c_int64_t), parameter :: capacity = 4

  type :: id_table
    integer(c_int32_t) :: id(capacity)
    integer(c_int64_t) :: count
    type(c_ptr) :: table, ws
  end type

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "wrong: " // what
  end subroutine

  subroutine must(status)
    integer(c_int), intent(in) :: status
    if (status /= KEEPIF_OK) error stop keepif_message()
  end subroutine

  ! The ids are 1, 2, 3 and 4, of which the first `live` are live.
  subroutine create(t, live)
    type(id_table), target, intent(out) :: t
    integer, intent(in) :: live
    t%id = [1, 2, 3, 4]
    t%count = live
    call must(keepif_table_create(t%table, capacity, c_loc(t%count), KEEPIF_INT64, &
                                  [keepif_column(c_loc(t%id), 4)], 1_c_size_t))
    call must(keepif_workspace_create(t%ws, KEEPIF_HOST + KEEPIF_FOR_PARTITION, t%table))
  end subroutine

  subroutine expect_and_destroy(t, ids, what)
    type(id_table), target, intent(inout) :: t
    integer, intent(in) :: ids(:)
    character(*), intent(in) :: what
    call expect(t%count == size(ids), "the count after " // what)
    call expect(all(t%id(:t%count) == ids), "the rows after " // what)
    call keepif_workspace_destroy(t%ws)
    call keepif_table_destroy(t%table)
  end subroutine

end module
