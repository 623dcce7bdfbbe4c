package goroutines

import (
	"reflect"
	"testing"
)

// InParallelTest reports whether t or a parent called Parallel, so that other
// tests' goroutines may run beside it.
//
// It reads private fields of package testing. The public way is to see whether
// t.Setenv panics, which would forbid the test to call Parallel later. Without
// those fields a test counts as serial, and so answers for the whole process.
func InParallelTest(t testing.TB) bool {
	for test := reflect.ValueOf(t); test.IsValid(); {
		switch test.Kind() {
		case reflect.Pointer, reflect.Interface:
			test = test.Elem()
		case reflect.Struct:
			if wrapped := test.FieldByName("TB"); wrapped.IsValid() {
				test = wrapped
			} else if parallel := test.FieldByName("isParallel"); parallel.Kind() == reflect.Bool && parallel.Bool() {
				return true
			} else {
				test = test.FieldByName("parent")
			}
		default:
			return false
		}
	}
	return false
}
