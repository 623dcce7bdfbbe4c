// Package tagged has a fault only under a build tag.
package tagged
