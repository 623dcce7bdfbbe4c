// Package brokentest compiles, but its test does not.
package brokentest
