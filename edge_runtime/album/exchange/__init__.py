"""Exchanging a library's names and relations with other programs: XMP, GEDCOM, CSV and folders of links."""
