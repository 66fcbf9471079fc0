# Shows gdb the threads of a simulated GPU. `ringsim --debug` loads it; for a program of your own,
# use `gdb -x ringsim.gdb`. The functions that it calls are those of sim/debug/debugger.hpp.

set breakpoint pending on
set extension-language .cu c++
set extension-language .cuh c++
set print inferior-events off
set print thread-events off
# The simulator converts a thread's fault to a finding, and stops there.
handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT nostop noprint pass

# Whether the registers are a suspended thread's, and must be restored before the program resumes.
set $ring_away = 0

define-prefix ring
define ring
  help ring
end
document ring
Look at the threads of the simulated GPU.
end

define ring back
  if $ring_away
    set $ring_away = 0
    select-frame 0
    set $rbp = $ring_rbp
    set $rsp = $ring_rsp
    set $rip = $ring_rip
    call (void) ringsim_debug_deselect()
  end
end
document ring back
Return to the thread that is running. Commands that resume the program do this by themselves.
end

define ring frame
  select-frame 0
  set $ring_level = 0
  set $ring_innermost = -1
  while 1
    set $ring_wrappers = (int) ringsim_debug_wrappers($pc)
    if $ring_wrappers >= 0
      up-silently $ring_wrappers
      loop_break
    end
    if $ring_wrappers == -2 && $ring_innermost >= 0
      select-frame level $ring_innermost
      loop_break
    end
    if $ring_wrappers == -1 && $ring_innermost < 0
      set $ring_innermost = $ring_level
    end
    up-silently
    set $ring_level = $ring_level + 1
  end
  frame
end
document ring frame
Select the innermost frame of your own code.
end

define ring thread
  if $argc == 0
    printf "%s", (const char *) ringsim_debug_thread_name()
  else
    set $ring_requested = (unsigned) ($arg0)
    ring back
    set $ring_found = (int) ringsim_debug_select($ring_requested)
    if $ring_found == 2
      select-frame 0
      set $ring_rbp = $rbp
      set $ring_rsp = $rsp
      set $ring_rip = $rip
      set $ring_away = 1
      set $rbp = ((void **) &ringsim_debug_registers)[0]
      set $rsp = ((void **) &ringsim_debug_registers)[2]
      set $rip = ((void **) &ringsim_debug_registers)[1]
    end
    if $ring_found
      printf "%s", (const char *) ringsim_debug_thread_name()
      ring frame
    else
      printf "Thread %u has no stack: it has ended, or has not started.\n", $ring_requested
    end
  end
end
document ring thread
Switch to a simulated thread, in your own code.
Usage: ring thread [ID]
`bt`, `info locals`, threadIdx and __shared__ variables are then that thread's.
end

define ring threads
  if $argc == 0
    printf "%s", (const char *) ringsim_debug_threads(0)
  else
    printf "%s", (const char *) ringsim_debug_threads((unsigned) ($arg0))
  end
end
document ring threads
List the live simulated threads, and where each waits.
Usage: ring threads [FIRST-ID]
end

# A timer finds loops that never enter the simulator. gdb would step into its handler.
define ring-prepare-to-step
  ring back
  handle SIGVTALRM nopass
end
define hook-run
  set $ring_away = 0
  handle SIGVTALRM pass
end
define hook-continue
  ring back
  handle SIGVTALRM pass
end
define hook-next
  ring-prepare-to-step
end
define hook-nexti
  ring-prepare-to-step
end
define hook-step
  ring-prepare-to-step
end
define hook-stepi
  ring-prepare-to-step
end
define hook-finish
  ring-prepare-to-step
end
define hook-until
  ring-prepare-to-step
end
define hook-advance
  ring-prepare-to-step
end

# The library is not loaded yet, which would make gdb print a warning.
set logging file /dev/null
set logging redirect on
set logging enabled on
break ringsim_debug_trap
set logging enabled off
set logging redirect off
set logging file gdb.txt
commands
  silent
  set *(char *) &ringsim_debug_has_stopped = 1
  if *(unsigned *) &ringsim_debug_culprit
    ring thread *(unsigned*)&ringsim_debug_culprit
  else
    echo No thread of this finding has a stack any more.\n
  end
end
