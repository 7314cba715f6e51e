! Calls each verb through the module, since no compiler checks its interfaces against the header.
program verbs_test
  use support
  implicit none

  logical, target :: mask(4) = [.false., .true., .false., .true.]
  integer(c_int32_t), target :: labels(4), map(4), number
  type(id_table), target :: t, box
  type(keepif_selector) :: even, odd
  type(keepif_failure), pointer :: failure
  type(c_ptr) :: other
  integer(c_int64_t) :: live
  integer(c_size_t) :: bytes
  integer(c_int8_t), allocatable, target :: scratch(:)

  even = keepif_keep_where(c_loc(mask), KEEPIF_INT32)
  odd = keepif_drop_where(c_loc(mask), KEEPIF_INT32)

  call create(t, 4)
  call must(keepif_compact(t%ws, t%table, odd, &
                           keepif_options(old_to_new=keepif_integers(c_loc(map), KEEPIF_INT32)), &
                           c_null_ptr))
  call expect(all(map == [0, -1, 1, -1]), "old_to_new")
  call expect_and_destroy(t, [1, 3], "compact")

  call create(t, 4)
  call must(keepif_required_bytes(bytes, KEEPIF_HOST, t%table))
  allocate (scratch(bytes))
  call must(keepif_workspace_borrow(other, KEEPIF_HOST, t%table, c_loc(scratch), bytes))
  call must(keepif_compact_unordered(other, t%table, even, stream=c_null_ptr))
  call keepif_workspace_destroy(other)
  deallocate (scratch)
  call expect_and_destroy(t, [4, 2], "compact_unordered")

  call create(t, 4)
  call must(keepif_select_indices(t%ws, t%table, even, c_loc(map), KEEPIF_INT32, c_loc(number), &
                                  KEEPIF_INT32, stream=c_null_ptr))
  call expect(number == 2 .and. all(map(:2) == [1, 3]), "select_indices")
  call must(keepif_size_async(t%ws, t%table, c_loc(number), KEEPIF_INT32, c_null_ptr))
  call expect(number == 4, "size_async")
  call must(keepif_partition(t%ws, t%table, even, c_loc(number), KEEPIF_INT32, stream=c_null_ptr))
  call expect(number == 2 .and. all(t%id(3:) == [1, 3]), "the dropped rows")
  call expect_and_destroy(t, [2, 4], "partition")

  call create(t, 4)
  call create(box, 0)
  call must(keepif_table_bind(t%table, t%ws))
  call must(keepif_table_bind(box%table, box%ws))
  call must(keepif_extract(t%ws, t%table, even, box%table, stream=c_null_ptr))
  call must(keepif_append(t%ws, t%table, box%table, c_null_ptr))
  call must(keepif_set_size(box%ws, box%table, 0_c_int64_t, c_null_ptr))
  call expect(all(t%id == [2, 4, 1, 3]), "extract and append")

  labels = [KEEPIF_STAY, 0, 7, KEEPIF_STAY]
  call expect(split() == KEEPIF_BAD_LABEL, "the status for a bad label")
  call c_f_pointer(keepif_last_failure(), failure)
  call expect(failure%status == KEEPIF_BAD_LABEL, "the failure's status")
  call expect(failure%reason == KEEPIF_REASON_UNKNOWN_LABEL, "the failure's reason")
  call expect(failure%row == 2 .and. all(failure%columns == -1), "the failure's place")
  call expect(failure%needed == 7 .and. failure%capacity == 1, "the failure's sizes")
  call expect(keepif_last_needed() == 7, "keepif_last_needed")
  call expect(keepif_last_capacity() == 1, "keepif_last_capacity")
  call expect(index(keepif_string(failure%problem), "label 7") > 0, "the failure's problem")
  call expect(index(keepif_message(), "keepif: ") == 1, "the message")

  labels(3) = KEEPIF_DISCARD
  call must(split())
  call must(keepif_check(t%ws, c_null_ptr))
  call must(keepif_size(t%ws, t%table, live, c_null_ptr))
  call expect(live == 2, "size")
  call expect_and_destroy(t, [2, 3], "split")
  call expect_and_destroy(box, [4], "split, in the outbox")

contains

  integer(c_int) function split()
    split = keepif_split(t%ws, t%table, c_loc(labels), KEEPIF_INT32, [box%table], 1_c_size_t, &
                         stream=c_null_ptr)
  end function

end program
