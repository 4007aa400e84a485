! In-situ staging for Fortran's arrays. See docs/staging.md, and natal/staging.h for what each call does.
!
! `at` is the place of an array's first element in the whole, counted from 0. A call without `status` stops the program,
! with the reason, if it fails.
module natal_staging
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: stage_connect, stage_close, stage_put, stage_flush, stage_get, stage_next, stage_remove, stage_error

  integer, parameter, public :: stage_failed = 1, stage_bad_input = 2, stage_timeout = 3, stage_dropped = 4
  integer, parameter, public :: stage_auto = 0, stage_local = 1, stage_remote = 2
  integer, parameter, public :: stage_int8 = 0, stage_int16 = 2, stage_int32 = 4, stage_int64 = 6, stage_float32 = 9, &
                                stage_float64 = 10, stage_complex64 = 11, stage_complex128 = 12

  type, public :: stage_space
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> An array of one of the four commonest types; or an address, on the host or a GPU, with a type and a shape.
  interface stage_put
    module procedure put_int32, put_int64, put_float32, put_float64, put_address
  end interface
  interface stage_get
    module procedure get_int32, get_int64, get_float32, get_float64, get_address
  end interface

  type, bind(c) :: c_options
    type(c_ptr) :: contact = c_null_ptr
    integer(c_int) :: mode = 0
    real(c_double) :: put_wait = 0
    integer(c_int) :: serve = 0, block_when_full = 0
    integer(c_int64_t) :: memory = 0
    type(c_ptr) :: listen = c_null_ptr
  end type

  type, bind(c) :: c_box
    integer(c_int) :: axes, type, order = 1
    integer(c_int64_t) :: lower(5) = 0, upper(5) = 0
  end type

  interface
    integer(c_int) function c_connect(options, space) bind(c, name="natal_stage_connect")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: space
    end function
    integer(c_int) function c_close(space) bind(c, name="natal_stage_close")
      import
      type(c_ptr), value :: space
    end function
    integer(c_int) function c_flush(space) bind(c, name="natal_stage_flush")
      import
      type(c_ptr), value :: space
    end function
    integer(c_int) function c_put(space, name, version, box, data, stream) bind(c, name="natal_stage_put")
      import
      type(c_ptr), value :: space, data, stream
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: version
      type(c_box), intent(in) :: box
    end function
    integer(c_int) function c_get(space, name, version, box, data, wait, stream) bind(c, name="natal_stage_get")
      import
      type(c_ptr), value :: space, data, stream
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: version
      type(c_box), intent(in) :: box
      real(c_double), value :: wait
    end function
    integer(c_int) function c_next(space, name, first, wait, version) bind(c, name="natal_stage_next")
      import
      type(c_ptr), value :: space
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: first
      real(c_double), value :: wait
      integer(c_int64_t), intent(inout) :: version
    end function
    integer(c_int) function c_remove(space, name, version) bind(c, name="natal_stage_remove")
      import
      type(c_ptr), value :: space
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: version
    end function
    type(c_ptr) function c_error() bind(c, name="natal_stage_error")
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> Without `contact`, or with `serve`, a server starts in this process.
  subroutine stage_connect(space, contact, mode, serve, status)
    type(stage_space), intent(out) :: space
    character(*), intent(in), optional :: contact
    integer, intent(in), optional :: mode
    logical, intent(in), optional :: serve
    integer, intent(out), optional :: status
    character(:, c_char), allocatable, target :: c_contact
    type(c_options) :: options

    if (present(contact)) then
      c_contact = trim(contact)//c_null_char
      options%contact = c_loc(c_contact)
    end if
    if (present(mode)) options%mode = mode
    if (present(serve)) options%serve = merge(1, 0, serve)
    call report(c_connect(options, space%handle), status)
  end subroutine

  subroutine stage_close(space, status)
    type(stage_space), intent(inout) :: space
    integer, intent(out), optional :: status

    call report(c_close(space%handle), status)
    space%handle = c_null_ptr
  end subroutine

  subroutine stage_flush(space, status)
    type(stage_space), intent(in) :: space
    integer, intent(out), optional :: status

    call report(c_flush(space%handle), status)
  end subroutine

  subroutine stage_next(space, name, first, wait, version, status)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: first
    real, intent(in) :: wait
    integer, intent(out) :: version
    integer, intent(out), optional :: status
    integer(c_int64_t) :: found

    found = -1
    call report(c_next(space%handle, trim(name)//c_null_char, int(first, c_int64_t), dble(wait), found), status)
    version = int(found)
  end subroutine

  subroutine stage_remove(space, name, version, status)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    integer, intent(out), optional :: status

    call report(c_remove(space%handle, trim(name)//c_null_char, int(version, c_int64_t)), status)
  end subroutine

  subroutine put_address(space, name, version, address, type, extents, at, stream, status)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version, type, extents(:)
    type(c_ptr), intent(in) :: address
    integer, intent(in), optional :: at(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: status

    call report(c_put(space%handle, trim(name)//c_null_char, int(version, c_int64_t), box_of(type, extents, at), &
                      address, or_null(stream)), status)
  end subroutine

  subroutine get_address(space, name, version, address, type, extents, wait, at, stream, status)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version, type, extents(:)
    type(c_ptr), intent(in) :: address
    real, intent(in) :: wait
    integer, intent(in), optional :: at(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: status

    call report(c_get(space%handle, trim(name)//c_null_char, int(version, c_int64_t), box_of(type, extents, at), &
                      address, dble(wait), or_null(stream)), status)
  end subroutine

  subroutine put_int32(space, name, version, array, at, status)
    integer(c_int32_t), intent(in), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call put_address(space, name, version, c_loc(array), stage_int32, shape(array), at, status=status)
  end subroutine

  subroutine get_int32(space, name, version, array, wait, at, status)
    integer(c_int32_t), intent(inout), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    real, intent(in) :: wait
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call get_address(space, name, version, c_loc(array), stage_int32, shape(array), wait, at, status=status)
  end subroutine

  subroutine put_int64(space, name, version, array, at, status)
    integer(c_int64_t), intent(in), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call put_address(space, name, version, c_loc(array), stage_int64, shape(array), at, status=status)
  end subroutine

  subroutine get_int64(space, name, version, array, wait, at, status)
    integer(c_int64_t), intent(inout), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    real, intent(in) :: wait
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call get_address(space, name, version, c_loc(array), stage_int64, shape(array), wait, at, status=status)
  end subroutine

  subroutine put_float32(space, name, version, array, at, status)
    real(c_float), intent(in), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call put_address(space, name, version, c_loc(array), stage_float32, shape(array), at, status=status)
  end subroutine

  subroutine get_float32(space, name, version, array, wait, at, status)
    real(c_float), intent(inout), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    real, intent(in) :: wait
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call get_address(space, name, version, c_loc(array), stage_float32, shape(array), wait, at, status=status)
  end subroutine

  subroutine put_float64(space, name, version, array, at, status)
    real(c_double), intent(in), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call put_address(space, name, version, c_loc(array), stage_float64, shape(array), at, status=status)
  end subroutine

  subroutine get_float64(space, name, version, array, wait, at, status)
    real(c_double), intent(inout), target, contiguous :: array(..)
    type(stage_space), intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in) :: version
    real, intent(in) :: wait
    integer, intent(in), optional :: at(:)
    integer, intent(out), optional :: status

    call get_address(space, name, version, c_loc(array), stage_float64, shape(array), wait, at, status=status)
  end subroutine

  !> Why this thread's last failed call failed.
  function stage_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_error(), letters, [strlen(c_error())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  !> If `at` has the wrong length the box has no axes, and is refused.
  type(c_box) function box_of(type, extents, at) result(box)
    integer, intent(in) :: type, extents(:)
    integer, intent(in), optional :: at(:)
    integer :: n

    box = c_box(size(extents), type)
    n = min(size(extents), 5)
    if (present(at)) then
      if (size(at) /= size(extents)) box%axes = 0
      if (size(at) == size(extents)) box%lower(:n) = at(:n)
    end if
    box%upper(:n) = box%lower(:n) + extents(:n)
  end function

  type(c_ptr) function or_null(stream)
    type(c_ptr), intent(in), optional :: stream

    or_null = c_null_ptr
    if (present(stream)) or_null = stream
  end function

  subroutine report(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status

    if (present(status)) then
      status = code
    else if (code /= 0) then
      write (error_unit, "(2a)") "natal staging: ", stage_error()
      error stop 1
    end if
  end subroutine

end module
