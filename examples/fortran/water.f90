! The (T) energy through the Fortran module, from arrays that every rank holds.
!
!     mpirun -np 2 ./water_fortran examples/water
program water
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use mpi
  use tercet
  implicit none

  integer, parameter :: no = 4, nv = 13
  real(real64), target :: eps_h(no), eps_p(nv), t1(nv, no), t2(nv, nv, no, no)
  real(real64), target :: v_pphh(nv, nv, no, no), v_hhhp(no, no, no, nv), v_ppph(nv, nv, nv, no)
  character(4096) :: folder
  type(tercet_job) :: job
  integer :: provided, rank, ierror

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call get_command_argument(1, folder)
  call load("EigenEnergiesH", eps_h, size(eps_h))
  call load("EigenEnergiesP", eps_p, size(eps_p))
  call load("AmplitudesPH", t1, size(t1))
  call load("AmplitudesPPHH", t2, size(t2))
  call load("CoulombIntegralsPPHH", v_pphh, size(v_pphh))
  call load("CoulombIntegralsHHHP", v_hhhp, size(v_hhhp))
  call load("CoulombIntegralsPPPH", v_ppph, size(v_ppph))

  call job%create()
  call job%set_array("eps_h", eps_h)
  call job%set_array("eps_p", eps_p)
  call job%set_array("t1", t1)
  call job%set_array("t2", t2)
  call job%set_array("v_pphh", v_pphh)
  call job%set_array("v_hhhp", v_hhhp)
  call job%set_array("v_ppph", v_ppph)
  call job%set_communicator(MPI_COMM_WORLD)
  if (job%run() /= TERCET_OK) then
    write (error_unit, "(a)") job%message()
    call MPI_Abort(MPI_COMM_WORLD, 1, ierror)
  end if
  if (rank == 0) print "(a, f18.15)", "Energy: ", job%number("energy_t")
  call job%destroy()

  call MPI_Finalize(ierror)

contains

  subroutine load(name, values, count)
    character(*), intent(in) :: name
    integer, intent(in) :: count
    real(real64), intent(out) :: values(count)
    integer :: file
    open (newunit=file, file=trim(folder)//"/"//name//".elements", access="stream", &
          action="read", status="old")
    read (file) values
    close (file)
  end subroutine

end program
