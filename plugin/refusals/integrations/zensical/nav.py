"""Makes the `nav` setting of a staged site."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from refusals.catalog import site_config
from refusals.integrations.nav_setting import CatalogNav
from refusals.integrations.placed_catalog import PlacedCatalog
from refusals.integrations.site_paths import is_index
from refusals.integrations.zensical.project import Project

# With no `nav` in the config, these plugins of Zensical's decide what is in the navigation.
_NAV_PLUGINS = {"api-autonav", "awesome-nav", "exclude", "literate-nav", "mkdocs-autoapi", "mkdocs-nav-weight"}


def nav_with_catalogs(project: Project, catalogs: Sequence[PlacedCatalog], sources: Iterable[str]) -> list[Any] | None:
    """Return the user's navigation with the catalogs in it, or None if a plugin makes it. `sources` are their files."""
    nav = site_config.value_of(site_config.setting_node(project.config_file, "nav"))
    if not nav:
        if _NAV_PLUGINS & project.plugin_names:
            return None
        # Left to itself, Zensical would call our section "Refusal", and put E10 before E9.
        pages = [source for source in sources if source.endswith(".md") and not project.hides_from_nav(source)]
        nav = _by_folder(sorted(_with_blogs(project, pages), key=page_order))
    for placed in catalogs:
        title = placed.catalog.settings.title if len(catalogs) > 1 else None
        nav = CatalogNav(placed.catalog, placed.source_folder, project.hides_from_nav).complete(nav, title, ())
    return list(nav)


def _with_blogs(project: Project, pages: list[str]) -> list[str]:
    """List each blog by its index, which Zensical writes if there is none, and not by its posts."""
    for blog in project.settings["plugins"]["blogs"]["config"]:
        options = blog["config"]
        if not options.get("enabled", True):
            continue
        folder = options.get("blog_dir", "blog")
        posts = posixpath.normpath(options.get("post_dir", "{blog}/posts").replace("{blog}", folder))
        index = posixpath.normpath(f"{folder}/index.md")
        pages = [index, *(page for page in pages if page != index and not page.startswith(f"{posts}/"))]
    return pages


def page_order(source: str) -> tuple[list[str], bool, str]:
    """Return the key by which the generators sort: a folder's index, its other pages, and then its folders."""
    *folders, name = source.split("/")
    return folders, not is_index(source), name


def _by_folder(pages: list[str], depth: int = 0) -> list[Any]:
    """Make a section of each folder. `pages` are sorted."""
    nav: list[Any] = [page for page in pages if page.count("/") == depth]
    below = [page for page in pages if page.count("/") > depth]
    for folder, members in groupby(below, lambda page: page.split("/")[depth]):
        title = folder.replace("-", " ").replace("_", " ")
        nav.append({title.capitalize() if title.islower() else title: _by_folder(list(members), depth + 1)})
    return nav


def as_staged(item: Any, titles: Mapping[str, str], sources: Mapping[str, str], *, has_title: bool = False) -> Any:
    """Give our pages their `titles`, unless the user has given one, and the `sources` under which they are staged."""
    if isinstance(item, dict):
        return {title: as_staged(value, titles, sources, has_title=True) for title, value in item.items()}
    if isinstance(item, list):
        return [as_staged(value, titles, sources) for value in item]
    if item in titles and not has_title:
        return {titles[item]: sources[item]}
    return sources.get(item, item)
