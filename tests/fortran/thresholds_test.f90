! A threshold of any kind selects the rows that its value says.
program thresholds_test
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use support
  implicit none

  real(c_double), target :: doubles(4) = [0.9d0, 0.1d0, 2.0d0, 0.3d0]
  real(c_float), target :: floats(4) = [0.1, 0.05, 0.2, -1.0]
  integer(c_int8_t), target :: bytes(4) = int([-100, 0, 1, 100], c_int8_t)
  integer(c_int64_t), target :: longs(4) = 2_c_int64_t**53 + [-1, 0, 1, 2]
  logical, target :: flags(4) = [.false., .true., .false., .true.]
  logical(c_bool), target :: bools(4) = [.true., .true., .false., .true.]
  character, target :: letters(4) = ["e", "p", "e", "n"]
  type(c_ptr) :: x

  x = c_loc(doubles)
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_GREATER, 0.5d0), [1, 3], "the key's kind")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_GREATER, 0.5), [1, 3], "a default real")
  call keeps(keepif_drop_if(x, KEEPIF_FLOAT64, KEEPIF_GREATER, 0.5), [2, 4], "drop_if")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_EQUAL, 2), [3], "a default integer")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_LESS, 1_c_int8_t), [1, 2, 4], "8 bits")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_LESS, 2_c_int16_t), [1, 2, 4], "16 bits")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_LESS, doubles(1)), [2, 4], "an element")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_BETWEEN, 0.25, 2), [1, 4], "mixed kinds")
  call keeps(keepif_keep_if(b=1.0d0, a=0, relation=KEEPIF_BETWEEN, type=KEEPIF_FLOAT64, key=x), &
             [1, 2, 4], "keywords")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_IS_FINITE), [1, 2, 3, 4], "no threshold")
  call keeps(keepif_drop_if(x, KEEPIF_FLOAT64, KEEPIF_LESS, ieee_value(0.0, ieee_quiet_nan)), &
             [1, 2, 3, 4], "a NaN")
  call keeps(forwarded(0.5d0), [1, 3], "an optional that is absent")
  call keeps(keepif_compare(x, KEEPIF_FLOAT64, KEEPIF_BETWEEN, 0.25, KEEPIF_FLOAT32, 2, &
                            KEEPIF_INT32, 0), [2, 3], "keepif_compare")
  call refused(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_GREATER), "a missing threshold")
  call refused(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_BETWEEN, 0), "a missing upper bound")
  call refused(keepif_keep_if(x, KEEPIF_FLOAT64, KEEPIF_BETWEEN, 0, (1, 0)), "a complex number")

  x = c_loc(floats)
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT32, KEEPIF_GREATER, 0.1d0), [1, 3], "a wider real")
  call keeps(keepif_keep_if(x, KEEPIF_FLOAT32, KEEPIF_GREATER, 0.1), [3], "a real key's kind")

  x = c_loc(bytes)
  call keeps(keepif_keep_if(x, KEEPIF_INT8, KEEPIF_GREATER, 0.5), [3, 4], "a fraction")
  call keeps(keepif_keep_if(x, KEEPIF_INT8, KEEPIF_LESS, 256), [1, 2, 3, 4], "out of range")
  call keeps(keepif_keep_if(x, KEEPIF_UINT8, KEEPIF_GREATER, 150), [1], "an unsigned key")
  call keeps(keepif_keep_if(x, KEEPIF_UINT8, KEEPIF_EQUAL, bytes(1)), [1], "an unsigned key's kind")

  x = c_loc(longs)
  call keeps(keepif_keep_if(x, KEEPIF_INT64, KEEPIF_GREATER, -1), [1, 2, 3, 4], "a narrower integer")
  call keeps(keepif_keep_if(x, KEEPIF_INT64, KEEPIF_EQUAL, longs(3)), [3], "64 bits")
  call keeps(keepif_keep_if(x, KEEPIF_INT64, KEEPIF_GREATER, 2.0d0**53), [3, 4], "no rounding")

  call keeps(keepif_keep_if(c_loc(flags), KEEPIF_INT32, KEEPIF_EQUAL, .true.), [2, 4], "a logical")
  call keeps(keepif_drop_if(c_loc(bools), KEEPIF_UINT8, KEEPIF_EQUAL, bools(1)), [3], "a c_bool")
  call keeps(keepif_keep_if(c_loc(letters), KEEPIF_UINT8, KEEPIF_EQUAL, "e"), [1, 3], "a letter")

contains

  type(keepif_selector) function forwarded(low, high)
    real(c_double), intent(in), optional :: low, high
    forwarded = keepif_keep_if(c_loc(doubles), KEEPIF_FLOAT64, KEEPIF_GREATER, low, high)
  end function

  subroutine keeps(selector, ids, what)
    type(keepif_selector), intent(in) :: selector
    integer, intent(in) :: ids(:)
    character(*), intent(in) :: what
    type(id_table), target :: t
    call create(t, 4)
    call must(keepif_compact(t%ws, t%table, keepif_external(selector), stream=c_null_ptr))
    call expect_and_destroy(t, ids, what)
  end subroutine

  subroutine refused(selector, what)
    type(keepif_selector), intent(in) :: selector
    character(*), intent(in) :: what
    type(id_table), target :: t
    call create(t, 4)
    call expect(keepif_compact(t%ws, t%table, keepif_external(selector), stream=c_null_ptr) &
                == KEEPIF_INVALID_ARGUMENT, "the status for " // what)
    call expect_and_destroy(t, [1, 2, 3, 4], what)
  end subroutine

end program
