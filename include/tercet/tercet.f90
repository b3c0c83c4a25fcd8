! tercet's Fortran module, over the C interface of tercet.h. It is installed as source, because a
! compiled module serves only the compiler that made it.
module tercet
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: tercet_job, tercet_fill, tercet_observer, tercet_version
  public :: tercet_option_name, tercet_result_name, tercet_has_cuda

  integer, parameter, public :: TERCET_OK = 0, TERCET_INCOMPLETE = 1, TERCET_INPUT_ERROR = 2, &
    TERCET_MEMORY_ERROR = 3, TERCET_DEVICE_ERROR = 4, TERCET_COMMUNICATION_ERROR = 5, &
    TERCET_OTHER_ERROR = 6
  integer, parameter, public :: TERCET_REAL = 0, TERCET_COMPLEX = 1, TERCET_ROW_MAJOR = 2, &
    TERCET_HALF_GRID = 4, TERCET_SPIN_ORBITALS = 8, TERCET_INT = 16
  integer, parameter, public :: TERCET_POLL = 0, TERCET_PLAN = 1, TERCET_PROGRESS = 2, &
    TERCET_WARNING = 3, TERCET_CCSD_PLAN = 4, TERCET_ITERATION = 5, TERCET_LAMBDA_ITERATION = 6

  ! A handle: copies of it name the same job.
  type :: tercet_job
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, destroy, set_callback, set_option, set_record, set_observer
    procedure :: set_communicator
    procedure :: share_context, run, number, text, message
    procedure, private :: set_real_array, set_complex_array, set_integer_array
    procedure, private :: set_real_output, set_complex_output
    generic :: set_output => set_real_output, set_complex_output
    generic :: set_array => set_real_array, set_complex_array, set_integer_array
  end type

  abstract interface
    ! The block starts at begin + 1: as in C, begin counts from 0.
    integer(c_int) function tercet_fill(begin, extent, values, context) bind(c)
      import
      integer(c_int64_t), intent(in) :: begin(4), extent(4)
      real(c_double), intent(out) :: values(*)
      type(c_ptr), value :: context
    end function

    ! tercet_job(handle) is the job being observed.
    integer(c_int) function tercet_observer(handle, event, context) bind(c)
      import
      type(c_ptr), value :: handle, context
      integer(c_int), value :: event
    end function
  end interface

  interface
    type(c_ptr) function c_create() bind(c, name="tercet_create")
      import
    end function

    subroutine c_destroy(job) bind(c, name="tercet_destroy")
      import
      type(c_ptr), value :: job
    end subroutine

    subroutine c_set_array(job, tensor, data, dimensions, shape, strides, flags) &
      bind(c, name="tercet_set_array")
      import
      type(c_ptr), value :: job, data, strides
      character(kind=c_char), intent(in) :: tensor(*)
      integer(c_int), value :: dimensions, flags
      integer(c_int64_t), intent(in) :: shape(*)
    end subroutine

    subroutine c_set_callback(job, tensor, fill, context, dimensions, shape, flags) &
      bind(c, name="tercet_set_callback")
      import
      type(c_ptr), value :: job, context
      character(kind=c_char), intent(in) :: tensor(*)
      type(c_funptr), value :: fill
      integer(c_int), value :: dimensions, flags
      integer(c_int64_t), intent(in) :: shape(*)
    end subroutine

    subroutine c_set_output(job, tensor, data, doubles) bind(c, name="tercet_set_output")
      import
      type(c_ptr), value :: job, data
      character(kind=c_char), intent(in) :: tensor(*)
      integer(c_int64_t), value :: doubles
    end subroutine

    subroutine c_set_option(job, name, value) bind(c, name="tercet_set_option")
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
      character(kind=c_char), intent(in), optional :: value(*)
    end subroutine

    subroutine c_set_record(job, key, value) bind(c, name="tercet_set_record")
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: key(*), value(*)
    end subroutine

    subroutine c_set_observer(job, observer, context) bind(c, name="tercet_set_observer")
      import
      type(c_ptr), value :: job, context
      type(c_funptr), value :: observer
    end subroutine

    subroutine c_set_communicator(job, comm) bind(c, name="tercet_set_fortran_communicator")
      import
      type(c_ptr), value :: job
      integer(c_int), value :: comm
    end subroutine

    subroutine c_share_context(job, holder) bind(c, name="tercet_share_context")
      import
      type(c_ptr), value :: job, holder
    end subroutine

    integer(c_int) function c_run(job) bind(c, name="tercet_run")
      import
      type(c_ptr), value :: job
    end function

    real(c_double) function c_number(job, name) bind(c, name="tercet_number")
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function

    type(c_ptr) function c_text(job, name) bind(c, name="tercet_text")
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function

    type(c_ptr) function c_message(job) bind(c, name="tercet_message")
      import
      type(c_ptr), value :: job
    end function

    type(c_ptr) function c_option_name(n) bind(c, name="tercet_option_name")
      import
      integer(c_int), value :: n
    end function

    type(c_ptr) function c_result_name(n) bind(c, name="tercet_result_name")
      import
      integer(c_int), value :: n
    end function

    type(c_ptr) function c_version() bind(c, name="tercet_version")
      import
    end function

    integer(c_int) function tercet_has_cuda() bind(c, name="tercet_has_cuda")
      import
    end function

    integer(c_size_t) function c_length(string) bind(c, name="strlen")
      import
      type(c_ptr), value :: string
    end function
  end interface

contains

  subroutine create(job)
    class(tercet_job), intent(out) :: job
    job%handle = c_create()
  end subroutine

  subroutine destroy(job)
    class(tercet_job), intent(inout) :: job
    call c_destroy(job%handle)
    job%handle = c_null_ptr
  end subroutine

  ! The array is not copied. As the dummy is a pointer, the compiler insists that the array is a
  ! contiguous target, and never passes a temporary that would be gone by the run.
  subroutine set_real_array(job, tensor, array, flags)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    real(c_double), contiguous, pointer, intent(in) :: array(..)
    integer, intent(in), optional :: flags
    call set_any_array(job, tensor, array, TERCET_REAL, flags)
  end subroutine

  subroutine set_complex_array(job, tensor, array, flags)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    complex(c_double_complex), contiguous, pointer, intent(in) :: array(..)
    integer, intent(in), optional :: flags
    call set_any_array(job, tensor, array, TERCET_COMPLEX, flags)
  end subroutine

  ! For the group and the labels.
  subroutine set_integer_array(job, tensor, array)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    integer(c_int), contiguous, pointer, intent(in) :: array(..)
    call set_any_array(job, tensor, array, TERCET_INT)
  end subroutine

  subroutine set_real_output(job, tensor, array)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    real(c_double), contiguous, pointer, intent(in) :: array(..)
    call c_set_output(job%handle, to_c(tensor), address_of(array), size(array, kind=c_int64_t))
  end subroutine

  subroutine set_complex_output(job, tensor, array)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    complex(c_double_complex), contiguous, pointer, intent(in) :: array(..)
    call c_set_output(job%handle, to_c(tensor), address_of(array), 2*size(array, kind=c_int64_t))
  end subroutine

  subroutine set_callback(job, tensor, fill, lengths, flags, context)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    procedure(tercet_fill) :: fill
    integer, intent(in) :: lengths(:)
    integer, intent(in), optional :: flags
    type(c_ptr), intent(in), optional :: context
    call c_set_callback(job%handle, to_c(tensor), c_funloc(fill), or_null(context), &
                        size(lengths, kind=c_int), int(lengths, c_int64_t), or_zero(flags))
  end subroutine

  ! Without a value, it unsets the option.
  subroutine set_option(job, name, value)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: name
    character(*), intent(in), optional :: value
    if (present(value)) then
      call c_set_option(job%handle, to_c(name), to_c(adjustl(value)))
    else
      call c_set_option(job%handle, to_c(name))
    end if
  end subroutine

  subroutine set_record(job, key, value)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: key, value
    call c_set_record(job%handle, to_c(key), to_c(adjustl(value)))
  end subroutine

  subroutine set_observer(job, observer, context)
    class(tercet_job), intent(in) :: job
    procedure(tercet_observer) :: observer
    type(c_ptr), intent(in), optional :: context
    call c_set_observer(job%handle, c_funloc(observer), or_null(context))
  end subroutine

  ! With mpi_f08, pass comm%mpi_val.
  subroutine set_communicator(job, comm)
    class(tercet_job), intent(in) :: job
    integer, intent(in) :: comm
    call c_set_communicator(job%handle, int(comm, c_int))
  end subroutine

  subroutine share_context(job, holder)
    class(tercet_job), intent(in) :: job, holder
    call c_share_context(job%handle, holder%handle)
  end subroutine

  integer function run(job)
    class(tercet_job), intent(in) :: job
    run = c_run(job%handle)
  end function

  real(c_double) function number(job, name)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: name
    number = c_number(job%handle, to_c(name))
  end function

  function text(job, name)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: name
    character(:), allocatable :: text
    text = from_c(c_text(job%handle, to_c(name)))
  end function

  function message(job)
    class(tercet_job), intent(in) :: job
    character(:), allocatable :: message
    message = from_c(c_message(job%handle))
  end function

  ! As in C, n counts from 0. Past the last, the name is empty.
  function tercet_option_name(n) result(name)
    integer, intent(in) :: n
    character(:), allocatable :: name
    name = from_c(c_option_name(int(n, c_int)))
  end function

  function tercet_result_name(n) result(name)
    integer, intent(in) :: n
    character(:), allocatable :: name
    name = from_c(c_result_name(int(n, c_int)))
  end function

  function tercet_version()
    character(:), allocatable :: tercet_version
    tercet_version = from_c(c_version())
  end function

  subroutine set_any_array(job, tensor, array, scalar, flags)
    class(tercet_job), intent(in) :: job
    character(*), intent(in) :: tensor
    type(*), target, intent(in) :: array(..)
    integer, intent(in) :: scalar
    integer, intent(in), optional :: flags
    type(c_ptr) :: data
    integer(c_int) :: dimensions
    data = address_of(array)
    dimensions = int(rank(array), c_int)
    call c_set_array(job%handle, to_c(tensor), data, dimensions, shape(array, c_int64_t), &
                     c_null_ptr, ior(int(scalar, c_int), or_zero(flags)))
  end subroutine

  type(c_ptr) function address_of(array)
    type(*), target, intent(in) :: array(..)
    address_of = c_null_ptr
    if (size(array, kind=c_int64_t) > 0) address_of = c_loc(array)
  end function

  integer(c_int) function or_zero(flags)
    integer, intent(in), optional :: flags
    or_zero = 0
    if (present(flags)) or_zero = int(flags, c_int)
  end function

  type(c_ptr) function or_null(context)
    type(c_ptr), intent(in), optional :: context
    or_null = c_null_ptr
    if (present(context)) or_null = context
  end function

  function to_c(string)
    character(*), intent(in) :: string
    character(len_trim(string) + 1, c_char) :: to_c
    to_c = trim(string)//c_null_char
  end function

  function from_c(address) result(string)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    string = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [c_length(address)])
    string = transfer(letters, repeat(" ", size(letters)))
  end function

end module
