package proc

import "syscall"

// dieWithParent covers SIGKILL, which the gate cannot catch.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
