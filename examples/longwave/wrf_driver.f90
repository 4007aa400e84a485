! Calls the longwave library as WRF would: tile by tile, on arrays with a halo.
!
!     gfortran include/natal/longwave.f90 wrf_driver.f90 -L build -lnatal_longwave && LD_LIBRARY_PATH=build ./a.out
program wrf_driver
  use natal_longwave
  implicit none
  integer, parameter :: nx = 73, ny = 60, nz = 28
  integer, parameter :: ims = -2, ime = nx + 3, jms = -2, jme = ny + 3, kms = 1, kme = nz + 1
  real, parameter :: unset = -999, top = 5000, cp = 1004.64, g = 9.80665
  real, dimension(ims:ime, kms:kme, jms:jme), save :: p, p8w, t, t8w, qv, qc, cldfra, rthraten, up, down
  real, dimension(ims:ime, jms:jme), save :: tsk, glw, olr
  type(longwave_solver) :: solver
  real :: absorbed, heated, before
  integer :: status

  call make_weather()
  call longwave_create(solver)
  call radiate()
  print "(a, f8.3)", "clear olr ", olr(1, 1), "cloudy olr ", olr(nx, 1), "clear glw ", glw(1, 1), &
    "cloudy glw ", glw(nx, 1), "surface up ", up(1, 1, 1)

  absorbed = up(nx, 1, ny) - down(nx, 1, ny) - up(nx, kme, ny) + down(nx, kme, ny)
  heated = cp / g * sum(rthraten(nx, :nz, ny) * (p(nx, :nz, ny) / 1e5)**(2.0 / 7) &
                        * (p8w(nx, :nz, ny) - p8w(nx, 2:, ny)))
  print "(a, f8.3)", "absorbed ", absorbed, "heated ", heated
  print "(a, i0)", "values written ", count(rthraten > unset)

  before = olr(1, 1)
  call longwave_set_gas(solver, "co2", 830e-6)
  call radiate()
  print "(a, f8.3)", "forcing ", before - olr(1, 1)

  qv(5, 3, 7) = -1e-3
  call longwave_wrf(solver, p, p8w, t, t8w, ims, ime, jms, jme, kms, kme, 2, nx, 3, ny, 1, nz, qv=qv, status=status)
  if (status /= 0) print "(2a)", "refused: ", longwave_error()
  call longwave_destroy(solver)

contains

  !> Warmer towards the north, and with a broken low cloud in the east. The halo stays unset.
  subroutine make_weather()
    integer :: j, k

    p = unset; p8w = unset; t = unset; t8w = unset; qv = unset; tsk = unset; rthraten = unset
    qc = 0; cldfra = 0
    do j = 1, ny
      tsk(1:nx, j) = 288 + 0.1 * (j - 1)
      do k = 1, nz + 1
        p8w(1:nx, k, j) = 1e5 + (top - 1e5) * (k - 1) / nz
        t8w(1:nx, k, j) = max(tsk(1:nx, j) * (p8w(1:nx, k, j) / 1e5)**0.19, 216.65)
      end do
      p(1:nx, :nz, j) = (p8w(1:nx, :nz, j) + p8w(1:nx, 2:, j)) / 2
      t(1:nx, :nz, j) = (t8w(1:nx, :nz, j) + t8w(1:nx, 2:, j)) / 2
      qv(1:nx, :nz, j) = 6e-3 * (p(1:nx, :nz, j) / 1e5)**3.5 + 3e-6
    end do
    qc(40:nx, 6:8, :) = 1e-4
    cldfra(40:nx, 6:8, :) = 0.6
  end subroutine

  subroutine radiate()
    integer :: jts

    do jts = 1, ny, 30
      call longwave_wrf(solver, p, p8w, t, t8w, ims, ime, jms, jme, kms, kme, 1, nx, jts, jts + 29, 1, nz, &
                        tsk=tsk, qv=qv, qc=qc, cldfra=cldfra, rthraten=rthraten, glw=glw, olr=olr, &
                        lwupflx=up, lwdnflx=down)
    end do
  end subroutine

end program
