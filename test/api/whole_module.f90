! Uses the parts of the Fortran module that the example leaves out, and stops at a wrong answer.
module hooks
  use, intrinsic :: iso_c_binding
  use tercet
  implicit none
contains

  ! The context is the whole of t1, here of shape (2, 2).
  integer(c_int) function fill_t1(begin, extent, values, context) bind(c)
    integer(c_int64_t), intent(in) :: begin(4), extent(4)
    real(c_double), intent(out) :: values(*)
    type(c_ptr), value :: context
    real(c_double), pointer :: t1(:, :)
    call c_f_pointer(context, t1, [2, 2])
    values(:product(extent)) = &
      pack(t1(begin(1) + 1:begin(1) + extent(1), begin(2) + 1:begin(2) + extent(2)), .true.)
    fill_t1 = 0
  end function

  integer(c_int) function cancel_at_plan(handle, event, context) bind(c)
    type(c_ptr), value :: handle, context
    integer(c_int), value :: event
    type(tercet_job) :: job
    job = tercet_job(handle)
    cancel_at_plan = 0
    if (event /= TERCET_PLAN .or. c_associated(context)) return
    if (nint(job%number("nv")) == 2) cancel_at_plan = 1
  end function

end module

program whole_module
  use hooks
  implicit none
  real(c_double), target :: eps_h(2) = [-1, -2], eps_p(2) = [1, 3], t1(2, 2), t2(2, 2, 2, 2)
  real(c_double), target :: vertex(1, 4, 4)
  complex(c_double_complex), allocatable, target :: with_phase(:, :, :)
  real(c_double) :: energy, pairs(4, 4)
  character(20) :: padded
  type(tercet_job) :: job
  integer :: p, q

  pairs = reshape([((sin(real(p*q + p + q, c_double))/10, p=1, 4), q=1, 4)], [4, 4])
  t1 = pairs(1:2, 3:4)
  t2 = reshape(pairs, [2, 2, 2, 2], order=[1, 3, 2, 4])
  vertex(1, :, :) = 5*pairs

  call job%create()
  call job%share_context(job)
  call job%set_array("eps_h", eps_h)
  call job%set_array("eps_p", eps_p)
  call job%set_array("t1", t1)
  call job%set_array("t2", t2)
  call job%set_array("vertex", vertex)
  write (padded, *) 1
  call job%set_option("tile", padded)
  call job%set_option("backend", "gpu")
  if (job%run() /= TERCET_INPUT_ERROR) error stop "a bad option was accepted"
  if (index(job%message(), "'gpu'") == 0) error stop "the message does not name the value"
  call job%set_option("backend")
  call job%set_record("molecule", "H4")
  if (job%run() /= TERCET_OK) error stop job%message()
  if (job%text("precision") /= "fp64") error stop "wrong text"
  if (job%text("molecule") /= "H4") error stop "the record is lost"
  energy = job%number("energy_t")
  if (.not. abs(energy) > 1d-8) error stop "the energy is too small to compare"

  ! On a half grid, a phase that the whole vertex shares changes no integral.
  with_phase = vertex*(0.6d0, 0.8d0)
  call job%set_array("vertex", with_phase, TERCET_HALF_GRID)
  call job%set_callback("t1", fill_t1, shape(t1), context=c_loc(t1))
  if (job%run() /= TERCET_OK) error stop job%message()
  if (.not. abs(job%number("energy_t")/energy - 1) < 1d-12) error stop "another energy"

  call job%set_observer(cancel_at_plan)
  if (job%run() /= TERCET_INCOMPLETE) error stop "the observer did not cancel"
  call job%destroy()
  deallocate (with_phase)
  call check_spin_blocks()
  call check_spin_orbitals()
  call check_solver()
  if (all(tercet_has_cuda() /= [0, 1])) error stop "neither with CUDA nor without"
  print "(a)", tercet_version()

contains

  subroutine check_energy(what)
    character(*), intent(in) :: what
    if (job%run() /= TERCET_OK) error stop job%message()
    if (job%text("reference") /= what) error stop "another reference"
    if (.not. abs(job%number("energy_t")/energy - 1) < 1d-12) error stop "another energy: "//what
  end subroutine

  ! The same closed shell, as an unrestricted code holds it.
  subroutine check_spin_blocks()
    real(c_double), target :: like_spins(2, 2, 2, 2)
    character, parameter :: spins(2) = ["a", "b"]
    integer :: s
    like_spins = t2 - reshape(t2, shape(t2), order=[2, 1, 3, 4])
    call job%create()
    do s = 1, 2
      call job%set_array("eps_h_"//spins(s), eps_h)
      call job%set_array("eps_p_"//spins(s), eps_p)
      call job%set_array("t1_"//spins(s), t1)
      call job%set_array("t2_"//spins(s)//spins(s), like_spins)
      call job%set_array("vertex_"//spins(s), vertex)
    end do
    call job%set_array("t2_ab", t2)
    call check_energy("unrestricted")
    call job%destroy()
  end subroutine

  ! And in spin orbitals, alpha and beta in turn. Their spin then serves as a label.
  subroutine check_spin_orbitals()
    real(c_double), target :: holes(4), particles(4), singles(4, 4), doubles(4, 4, 4, 4)
    real(c_double), target :: states(1, 8, 8), packed(2, 2, 2, 2, 2, 2, 2), flat(128)
    integer(c_int), target :: group(1), labels(4)
    integer :: r, s, t
    singles = 0
    doubles = 0
    states = 0
    do s = 1, 2
      holes(s::2) = eps_h
      particles(s::2) = eps_p
      singles(s::2, s::2) = t1
      states(:, s::2, s::2) = vertex
      do t = 1, 2
        doubles(s::2, t::2, s::2, t::2) = t2
      end do
    end do
    doubles = doubles - reshape(doubles, shape(doubles), order=[2, 1, 3, 4])
    call job%create()
    call job%set_array("eps_h", holes)
    call job%set_array("eps_p", particles)
    call job%set_array("t1", singles)
    call job%set_array("t2", doubles, TERCET_SPIN_ORBITALS)
    call job%set_array("vertex", states)
    call check_energy("spin-orbital")

    group = 2
    labels = [0, 1, 0, 1]
    call job%set_array("group", group)
    call job%set_array("labels_h", labels)
    call job%set_array("labels_p", labels)
    call check_energy("spin-orbital")
    if (job%text("group") /= "2") error stop "the labels were not used"

    do concurrent(r=0:1, s=0:1, t=0:1)
      packed(:, :, :, :, r + 1, s + 1, t + 1) = &
        doubles(r + 1::2, s + 1::2, t + 1::2, modulo(r + s - t, 2) + 1::2)
    end do
    flat = reshape(packed, shape(flat))
    call job%set_array("t2", flat, TERCET_SPIN_ORBITALS)
    call check_energy("spin-orbital")
    call job%destroy()
  end subroutine

  ! Two electrons in two orbitals with one integral, K. CCSD is then the lowest root of a 2 by 2 matrix.
  subroutine check_solver()
    real(c_double), parameter :: k = 0.25d0, gap = 1
    real(c_double), target :: hole(1), particle(1), states(1, 2, 2), doubles(1, 1, 1, 1)
    complex(c_double_complex), target :: too_large(1, 1, 1, 1)
    real(c_double), target :: density(2, 2)
    real(c_double) :: exact, weight
    hole = 0
    particle = gap
    states = reshape([0d0, sqrt(k), sqrt(k), 0d0], shape(states))
    exact = gap + k - sqrt((gap + k)**2 + k**2)
    call job%create()
    call job%set_array("eps_h", hole)
    call job%set_array("eps_p", particle)
    call job%set_array("vertex", states)
    call job%set_option("solve_ccsd", "on")
    call job%set_option("conv_tol", "1e-13")
    call job%set_output("t2", too_large)
    if (job%run() /= TERCET_INPUT_ERROR) error stop "complex room was taken for real amplitudes"
    call job%set_output("t2", doubles)
    if (job%run() /= TERCET_OK) error stop job%message()
    if (.not. abs(job%number("energy_ccsd") - exact) < 1d-12) error stop "another CCSD energy"
    if (.not. abs(k*doubles(1, 1, 1, 1) - exact) < 1d-12) error stop "other amplitudes"
    call job%set_option("triples", "off")
    call job%set_option("derivatives", "on")
    call job%set_output("d_fock", density)
    if (job%run() /= TERCET_OK) error stop job%message()
    ! The virtual orbital holds two electrons with the weight of the excited determinant.
    weight = doubles(1, 1, 1, 1)**2/(1 + doubles(1, 1, 1, 1)**2)
    if (.not. abs(density(2, 2) - 2*weight) < 1d-11) error stop "another density"
    call job%set_option("max_cycle", "1")
    if (job%run() /= TERCET_INCOMPLETE) error stop "one iteration was taken as converged"
    if (index(job%message(), "not converged") == 0) error stop "the message does not say why"
    call job%destroy()
  end subroutine

end program
