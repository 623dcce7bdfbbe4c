// Package unloadable imports what cannot be found.
package unloadable

import _ "example/absent"
