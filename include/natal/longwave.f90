! Longwave radiation for WRF's arrays. See docs/longwave.md.
!
! Compile this file with the model, and with the model's flags: its arrays and its arithmetic are of the default real
! kind. A call without `status` stops the program, with the reason, if it fails.
module natal_longwave
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: longwave_create, longwave_destroy, longwave_set_gas, longwave_wrf, longwave_error

  type, public :: longwave_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> How many layers lay beyond the tables, and took the values at their edge.
  type, public, bind(c) :: longwave_beyond
    integer(c_int64_t) :: pressure = 0, temperature = 0, particle_size = 0
  end type

  type, bind(c) :: c_options
    type(c_ptr) :: device = c_null_ptr
    integer(c_int) :: real_bytes = storage_size(1.0) / 8, g_points = 0, angles = 0
    type(c_ptr) :: tables = c_null_ptr
  end type

  type, bind(c) :: c_tile
    integer(c_int) :: bounds(12)
    type(c_ptr) :: arrays(19)
    integer(c_int32_t) :: seed
  end type

  interface
    integer(c_int) function c_create(options, solver) bind(c, name="natal_longwave_create")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: solver
    end function
    subroutine c_destroy(solver) bind(c, name="natal_longwave_destroy")
      import
      type(c_ptr), value :: solver
    end subroutine
    integer(c_int) function c_set_gas(solver, name, amount) bind(c, name="natal_longwave_set_gas")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: amount
    end function
    integer(c_int) function c_wrf(solver, tile, beyond) bind(c, name="natal_longwave_wrf")
      import
      type(c_ptr), value :: solver
      type(c_tile), intent(in) :: tile
      type(longwave_beyond), intent(out) :: beyond
    end function
    type(c_ptr) function c_error() bind(c, name="natal_longwave_error")
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> `device` is "auto", "cpu", "gpu" or "gpu:N"; `tables` is the folder of g256.h5.
  subroutine longwave_create(solver, device, g_points, angles, tables, status)
    type(longwave_solver), intent(out) :: solver
    character(*), intent(in), optional :: device, tables
    integer, intent(in), optional :: g_points, angles
    integer, intent(out), optional :: status
    character(:, c_char), allocatable, target :: c_device, c_tables
    type(c_options) :: options

    if (present(device)) then
      c_device = trim(device)//c_null_char
      options%device = c_loc(c_device)
    end if
    if (present(tables)) then
      c_tables = trim(tables)//c_null_char
      options%tables = c_loc(c_tables)
    end if
    if (present(g_points)) options%g_points = g_points
    if (present(angles)) options%angles = angles
    call report(c_create(options, solver%handle), status)
  end subroutine

  subroutine longwave_destroy(solver)
    type(longwave_solver), intent(inout) :: solver

    call c_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  !> Sets a well-mixed gas, such as "co2", in mol/mol.
  subroutine longwave_set_gas(solver, name, amount, status)
    type(longwave_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real, intent(in) :: amount
    integer, intent(out), optional :: status

    call report(c_set_gas(solver%handle, trim(name)//c_null_char, real(amount, c_double)), status)
  end subroutine

  !> One tile, with layers kts:kte and levels kts:kte+1. natal/longwave.h gives the units and the defaults.
  subroutine longwave_wrf(solver, p, p8w, t, t8w, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte, &
                          tsk, emiss, qv, qc, qi, qs, cldfra, re_cloud, re_ice, o3, &
                          rthraten, glw, olr, lwupflx, lwdnflx, seed, beyond, status)
    type(longwave_solver), intent(in) :: solver
    integer, intent(in) :: ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
    real, dimension(ims:ime, kms:kme, jms:jme), target, intent(in) :: p, p8w, t, t8w
    real, dimension(ims:ime, jms:jme), target, intent(in), optional :: tsk, emiss
    real, dimension(ims:ime, kms:kme, jms:jme), target, intent(in), optional :: qv, qc, qi, qs, cldfra
    real, dimension(ims:ime, kms:kme, jms:jme), target, intent(in), optional :: re_cloud, re_ice, o3
    real, dimension(ims:ime, kms:kme, jms:jme), target, intent(inout), optional :: rthraten, lwupflx, lwdnflx
    real, dimension(ims:ime, jms:jme), target, intent(inout), optional :: glw, olr
    integer, intent(in), optional :: seed
    type(longwave_beyond), intent(out), optional :: beyond
    integer, intent(out), optional :: status
    type(c_tile) :: tile
    type(longwave_beyond) :: counts

    tile%bounds = [ims, ime, kms, kme, jms, jme, its, ite, kts, kte, jts, jte]
    tile%arrays = [address(p), address(p8w), address(t), address(t8w), address(tsk), address(emiss), address(qv), &
                   address(qc), address(qi), address(qs), address(cldfra), address(re_cloud), address(re_ice), &
                   address(o3), address(rthraten), address(glw), address(olr), address(lwupflx), address(lwdnflx)]
    tile%seed = 0
    if (present(seed)) tile%seed = seed
    call report(c_wrf(solver%handle, tile, counts), status)
    if (present(beyond)) beyond = counts
  end subroutine

  !> Why this thread's last failed call failed.
  function longwave_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_error(), letters, [strlen(c_error())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  type(c_ptr) function address(array)
    real, target, optional :: array(*)

    address = c_null_ptr
    if (present(array)) address = c_loc(array)
  end function

  subroutine report(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status

    if (present(status)) then
      status = code
    else if (code /= 0) then
      write (error_unit, "(2a)") "natal longwave: ", longwave_error()
      error stop 1
    end if
  end subroutine

end module
