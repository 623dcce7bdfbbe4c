// Package caller imports a package that has faults.
package caller

import _ "example/upload"
