! Puts two halves of an array, gets a box across them, and leaves the array for the caller to read.
program module_test
  use, intrinsic :: iso_c_binding
  use natal_staging
  implicit none
  type(stage_space) :: space
  real(c_double) :: whole(6, 5, 4), part(3, 2, 2)
  integer(c_int16_t), target :: short(3) = [1_c_int16_t, 2_c_int16_t, 3_c_int16_t], back(3)
  character(1000) :: contact
  integer :: n, status, version

  whole = reshape([(n, n=1, size(whole))], shape(whole))
  call get_command_argument(1, contact)
  call stage_connect(space, contact)
  call stage_put(space, "field", 7, whole(:3, :, :))
  call stage_put(space, "field", 7, whole(4:, :, :), at=[3, 0, 0])
  call stage_next(space, "field", 0, 1.0, version)
  call stage_get(space, "field", version, part, 1.0, at=[2, 3, 1])
  if (any(abs(part - whole(3:5, 4:5, 2:3)) > 0)) error stop "the box differs"
  call stage_close(space)

  call stage_connect(space)  ! to a server of its own
  call stage_put(space, "short", 0, c_loc(short), stage_int16, [3])
  call stage_flush(space)
  call stage_get(space, "short", 0, c_loc(back), stage_int16, [3], 0.0)
  if (any(back /= short)) error stop "the values differ"
  call stage_remove(space, "short", 0)
  call stage_get(space, "short", 0, c_loc(back), stage_int16, [3], 0.0, status=status)
  if (status /= stage_timeout) error stop "it was not removed"
  print "(a)", stage_error()
  call stage_close(space)
end program
