! keepif_loc takes contiguous sections, and stops the program at the one that the argument names.
program sections_test
  use support
  implicit none

  type :: particle
    real(c_double) :: x, y
  end type

  type(particle), target :: particles(4)
  real(c_double), target :: x(8), v(3, 4)
  real(c_double), pointer :: alias(:)
  character(16) :: section

  call get_command_argument(1, section)
  select case (section)
  case ("strided")
    call starts_at(keepif_loc(x(1:8:2)), c_loc(x), section)
  case ("reversed")
    call starts_at(keepif_loc(x(8:1:-1)), c_loc(x(8)), section)
  case ("rows")
    call starts_at(keepif_loc(v(1:2, :)), c_loc(v), section)
  case ("component")
    call starts_at(keepif_loc(particles%y), c_loc(particles(1)%y), section)
  case ("pointer")
    alias => particles%y
    call starts_at(keepif_loc(alias), c_loc(particles(1)%y), section)
  case ("dummy")
    call through_dummy(v(2, :))
  case default
    alias => x(3:)
    call starts_at(keepif_loc(x), c_loc(x), "a whole array")
    call starts_at(keepif_loc(v(:, 2:3)), c_loc(v(1, 2)), "some rows")
    call starts_at(keepif_loc(particles), c_loc(particles), "a derived type")
    call starts_at(keepif_loc(alias), c_loc(x(3)), "a pointer")
    call starts_at(keepif_loc(v(2, 4:)), c_loc(v(2, 4)), "one element")
    call through_dummy(x(2:5))
  end select

contains

  subroutine starts_at(address, expected, what)
    type(c_ptr), intent(in) :: address, expected
    character(*), intent(in) :: what
    call expect(c_associated(address, expected), "the address of " // what)
  end subroutine

  subroutine through_dummy(array)
    real(c_double), target, intent(inout) :: array(:)
    call starts_at(keepif_loc(array), c_loc(array(1)), "a dummy argument")
  end subroutine

end program
